"""The other hosts, each set up for a scripted model, with the calls that a shared test needs."""

import json
from pathlib import Path

import tomlkit

from tests.real_client.harness import KEY, Claude, Client, agent_file
from tests.real_client.model import call
from tests.support import MAILBOX, put


class Codex(Client):
    name, package = "codex", "@openai/codex@0.177.3"

    def set_up(self):
        self.env["MOCK_KEY"] = KEY
        provider = {"base_url": f"{self.model.url}/v1", "env_key": "MOCK_KEY", "name": "mock"}
        config = {
            "model_provider": "mock",
            "model_providers": {"mock": {**provider, "wire_api": "responses"}},
            "projects": {str(self.project): {"trust_level": "trusted"}},
            "analytics": {"enabled": False},
            # The test's folders are under /tmp, which the sandbox would otherwise leave open.
            "sandbox_workspace_write": {"exclude_slash_tmp": True},
        }
        put(self.home / ".codex/config.toml", tomlkit.dumps(config))

    def define_agent(self, name):
        agent = {"name": name, "description": "For a test", "developer_instructions": "Work."}
        put(self.home / f".codex/agents/{name}.toml", tomlkit.dumps(agent))

    def asking(self, prompt):
        # The flag stands for the user's approval of the hooks. It leaves the sandbox as it is.
        return ["exec", "--dangerously-bypass-hook-trust", prompt]

    def create(self, file, text):
        patch = f"*** Begin Patch\n*** Add File: {file}\n+{text}\n*** End Patch"
        return call("exec", script=f"text(await tools.apply_patch({json.dumps(patch)}))")

    def shell(self, command):
        return call(
            "exec", script=f"text(await tools.exec_command({json.dumps({'cmd': command})}))"
        )

    def read(self, file):
        return self.shell(f"sed -n 1,50p {file}")

    def delegate(self, part, agent, task):
        given = {"task_name": part, "agent_type": agent, "fork_turns": "none"}
        return [
            call("collaboration.spawn_agent", message=f"{task} (part:{part})", **given),
            call("collaboration.wait_agent", timeout_ms=120_000),
        ]


class Gemini(Client):
    name, package = "gemini", "@google/gemini-cli@0.72.0"

    def set_up(self):
        self.env |= {
            "GEMINI_API_KEY": KEY,
            "GOOGLE_GEMINI_BASE_URL": self.model.url,
            "GEMINI_MODEL": "gemini-2.5-pro",
        }
        settings = {
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "privacy": {"usageStatisticsEnabled": False},
        }
        put(self.home / ".gemini/settings.json", f"// Mine.\n{json.dumps(settings)}")
        trusted = {str(self.project): "TRUST_FOLDER"}
        put(self.home / ".gemini/trustedFolders.json", json.dumps(trusted))
        policy = {"toolName": "run_shell_command", "commandPrefix": "ls", "decision": "allow"}
        put(
            self.home / ".gemini/policies/ls.toml",
            tomlkit.dumps({"rule": [policy | {"priority": 1}]}),
        )

    def define_agent(self, name):
        put(self.home / f".gemini/agents/{name}.md", agent_file(name))

    def asking(self, prompt):
        return ["-p", prompt, "--approval-mode", "auto_edit"]

    def create(self, file, text):
        return call("write_file", file_path=file, content=text)

    def shell(self, command):
        return call("run_shell_command", command=command)

    def read(self, file):
        return call("read_file", file_path=file)

    def delegate(self, part, agent, task):
        return [call("invoke_agent", agent_name=agent, prompt=f"{task} (part:{part})")]

    def finish(self, report):
        return call("complete_task", result=report)


class Copilot(Client):
    name, package = "copilot", "@github/copilot@1.0.102"

    def set_up(self):
        self.env |= {
            "COPILOT_OFFLINE": "true",
            "COPILOT_AUTO_UPDATE": "false",
            "COPILOT_MODEL": "gpt-4.1",
            "COPILOT_PROVIDER_BASE_URL": f"{self.model.url}/v1",
            "COPILOT_PROVIDER_API_KEY": KEY,
            "COPILOT_CACHE_HOME": str(Path(self.program).parents[2] / "unpacked"),
        }
        put(self.home / ".copilot/config.json", json.dumps({"trustedFolders": [str(self.project)]}))

    def define_agent(self, name):
        put(self.home / f".copilot/agents/{name}.agent.md", agent_file(name))

    def asking(self, prompt):
        """With the grant that the manual gives for `-p`."""
        grant = ["--allow-tool", f"shell({MAILBOX}:*)", "--add-dir", Path(MAILBOX).parent]
        return ["-p", prompt, *grant, "--allow-tool", "write"]

    def create(self, file, text):
        return call("create", path=str(self.project / file), file_text=text)

    def shell(self, command):
        return call("bash", command=command, description="run it")

    def read(self, file):
        return call("view", path=str(self.project / file))

    def delegate(self, part, agent, task):
        given = {"agent_type": agent, "name": part, "description": "look", "mode": "sync"}
        return [call("task", prompt=f"{task} (part:{part})", **given)]


class OpenCode(Client):
    name, package = "opencode", "opencode-ai@1.19.5"

    def set_up(self):
        unwanted = ("AUTOUPDATE", "MODELS_FETCH", "LSP_DOWNLOAD", "DEFAULT_PLUGINS", "SHARE")
        self.env |= {f"OPENCODE_DISABLE_{feature}": "1" for feature in unwanted}
        self.env["npm_config_offline"] = "true"  # or it waits a minute for its plugin library
        provider = {
            "npm": "@ai-sdk/openai-compatible",
            "options": {"baseURL": f"{self.model.url}/v1", "apiKey": KEY},
            "models": {"mock": {"limit": {"context": 100_000, "output": 1000}}},
        }
        config = {"model": "mock/mock", "provider": {"mock": provider}}
        put(self.home / ".config/opencode/opencode.json", json.dumps(config))

    def define_agent(self, name):
        put(self.home / f".config/opencode/agents/{name}.md", agent_file(name, "mode: subagent\n"))

    def asking(self, prompt):
        return ["run", prompt]

    def create(self, file, text):
        return call("write", filePath=str(self.project / file), content=text)

    def shell(self, command):
        return call("bash", command=command, description="run it")

    def read(self, file):
        return call("read", filePath=str(self.project / file))

    def delegate(self, part, agent, task):
        return [
            call("task", subagent_type=agent, description="look", prompt=f"{task} (part:{part})")
        ]


class OpenCode2(OpenCode):
    package = "@opencode/cli@2.2.5"

    def asking(self, prompt):
        return ["run", "--standalone", prompt]

    def create(self, file, text):
        return call("write", path=str(self.project / file), content=text)

    def shell(self, command):
        return call("shell", command=command)

    def read(self, file):
        return call("read", path=str(self.project / file))

    def delegate(self, part, agent, task):
        return [call("subagent", agent=agent, description="look", prompt=f"{task} (part:{part})")]


CLIENTS = [Claude, Codex, Gemini, Copilot, OpenCode, OpenCode2]
