// Written by `mailbox install`, which replaces any change. It passes OpenCode's events to
// `mailbox hook`, and what that answers to the agent.
import { spawn } from "node:child_process"

const SETTINGS = {}

/** The hook's answer. A hook that fails has none. */
const runHook = (event) =>
  new Promise((resolve) => {
    const [{ command, timeout }] = SETTINGS.hooks[event.hook_event_name][0].hooks
    const child = spawn("/bin/sh", ["-c", command], {
      stdio: ["pipe", "pipe", "ignore"],
      timeout: timeout * 1000,
    })
    let output = ""
    child.stdout.setEncoding("utf8").on("data", (text) => (output += text))
    child.on("error", () => resolve("")).on("close", () => resolve(output))
    child.stdin.on("error", () => {}).end(JSON.stringify(event))
  })
    .then(JSON.parse)
    .catch(() => ({}))

export const Mailbox = async ({ client, directory }) => {
  const agents = new Map() // by OpenCode's session, of which each subagent has its own
  let queue = Promise.resolve() // OpenCode does not wait for `event`, so this keeps the order

  const send = (agent, name, fields) =>
    (queue = queue.then(async () => {
      const answer = await runHook({ ...agent.who, cwd: directory, hook_event_name: name, ...fields })
      if (answer.systemMessage) {
        const body = { message: answer.systemMessage, variant: "warning" }
        client.tui.showToast({ body }).catch(() => {})
      }
      return answer.hookSpecificOutput?.additionalContext ?? ""
    }))

  const start = async (id, type) => {
    const { data: session } = await client.session.get({ path: { id } })
    const parent = session?.parentID
    const top = agents.get(parent)?.who.session_id ?? parent
    const agent = { who: top ? { session_id: top, agent_id: id, agent_type: type } : { session_id: id } }
    agents.set(id, agent)
    // The block is kept only in this process, so a session that is continued needs it anew.
    agent.block = await send(agent, top ? "SubagentStart" : "SessionStart", { source: "clear" })
    return agent
  }

  return {
    "chat.message": async ({ sessionID }, { message, parts }) => {
      const agent = agents.get(sessionID) ?? (await start(sessionID, message.agent))
      const typed = parts.find((part) => part.type === "text" && !part.synthetic)
      const news = typed && (await send(agent, "UserPromptSubmit", { prompt: typed.text }))
      if (news) parts.push({ ...typed, id: `${typed.id}m`, text: news, synthetic: true })
    },

    "experimental.chat.system.transform": async ({ sessionID }, { system }) => {
      await queue
      const block = agents.get(sessionID)?.block
      if (block) system.push(block)
    },

    "tool.execute.after": async ({ sessionID, tool, args }, result) => {
      if (!agents.has(sessionID) || !result) return
      const exit_code = result.metadata?.exit
      const news = await send(agents.get(sessionID), "PostToolUse", {
        tool_name: tool,
        tool_input: args,
        ...(Number.isInteger(exit_code) ? { exit_code, tool_response: result.output } : {}),
      })
      if (news && result.content) result.content.push({ type: "text", text: news })
      else if (news) result.output += `\n\n${news}`
    },

    "experimental.text.complete": async ({ sessionID }, { text }) => {
      if (agents.has(sessionID)) agents.get(sessionID).said = text
    },

    event: async ({ event: { type, properties } }) => {
      const agent = agents.get(properties?.sessionID)
      if (agent && type === "session.compacted") {
        agent.said = "" // the summary is no answer
        agent.block = await send(agent, "SessionStart", { source: "compact" })
      } else if (agent && type === "session.idle") {
        const last_assistant_message = agent.said
        agent.said = ""
        await send(agent, agent.who.agent_id ? "SubagentStop" : "Stop", { last_assistant_message })
      }
    },

    dispose: async () => {
      for (const agent of agents.values()) if (!agent.who.agent_id) send(agent, "SessionEnd")
      await queue
    },
  }
}
