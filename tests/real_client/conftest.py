from tests.real_client.harness import claude, claude_program

__all__ = ["claude", "claude_program"]
