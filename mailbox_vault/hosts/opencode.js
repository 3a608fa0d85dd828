// Written by `mailbox install`, which replaces any change. It passes OpenCode's events to
// `mailbox hook`, and what that answers to the agent. OpenCode 1 calls `server`, and 2 `setup`.
import { spawn } from "node:child_process"
import { createHash } from "node:crypto"

const SETTINGS = {}

// OpenCode 2 refuses a second plugin with the same id, and a project may have a copy of its own.
const PLACE = createHash("sha256").update(new URL(import.meta.url).pathname).digest("hex")
const ID = `mailbox-${PLACE.slice(0, 8)}`

/** Start a hook's program. Only an entry without `args` needs a shell. */
const spawnHook = ({ command, args, timeout }, cwd) => {
  const options = {
    cwd,
    stdio: ["pipe", "pipe", "ignore"],
    timeout: timeout * 1000,
    windowsHide: true,
    // `opencode run --standalone` ends its process group while the last answer is being filed.
    // On Windows, this option would open a console.
    detached: process.platform !== "win32",
  }
  if (args) return spawn(command, args, options)
  return spawn("/bin/sh", ["-c", command], options)
}

/** The hook's answer. A hook that fails, or is not installed, has none. */
const runHook = async (event) => {
  const hook = SETTINGS.hooks?.[event.hook_event_name]?.[0]?.hooks?.[0]
  if (!hook) return {}
  try {
    const child = spawnHook(hook, event.cwd)
    let output = ""
    await new Promise((resolve) => {
      child.on("error", resolve).on("close", resolve)
      child.stdout.setEncoding("utf8").on("data", (text) => (output += text))
      child.stdin.on("error", () => {}).end(JSON.stringify(event))
    })
    return JSON.parse(output) ?? {}
  } catch {
    return {}
  }
}

/** The agents at work in one folder, by OpenCode's session, of which each subagent has its own. */
class Agents {
  #agents = new Map()
  #queue = Promise.resolve() // OpenCode does not wait for events, so this keeps the order

  /** `warn(message, sessionID)` passes a message on to the user. `inform(message)` shows it. */
  constructor(directory, warn, inform) {
    this.directory = directory
    this.warn = warn
    this.inform = inform
  }

  has(id) {
    return this.#agents.has(id)
  }

  /** Take in an agent. `parent` and `type` are a subagent's. */
  start(id, parent, type) {
    if (this.has(id)) return
    let who = { session_id: id }
    if (parent) {
      const session_id = this.#agents.get(parent)?.who.session_id ?? parent
      who = { session_id, agent_id: id, agent_type: type }
    }
    // The block is kept only in this process, so a session that is continued needs it anew.
    const block = this.#send(who, parent ? "SubagentStart" : "SessionStart", { source: "clear" })
    this.#agents.set(id, { who, block, said: "" })
  }

  /** The promise of the agent's spawn block. */
  block(id) {
    return this.#agents.get(id)?.block
  }

  /** Report a prompt, and give what is recalled for it. */
  prompt(id, prompt) {
    return this.#sendFor(id, "UserPromptSubmit", { prompt })
  }

  /** Report a tool call, and give the agent's news. Only a command has an exit code. */
  step(id, tool_name, tool_input, exit_code, tool_response) {
    const call = { tool_name, tool_input }
    if (Number.isInteger(exit_code)) Object.assign(call, { exit_code, tool_response })
    return this.#sendFor(id, "PostToolUse", call)
  }

  noteText(id, text) {
    if (this.has(id)) this.#agents.get(id).said = text
  }

  /** Get a new block for an agent whose context was compacted. */
  renew(id) {
    const agent = this.#agents.get(id)
    if (!agent) return
    agent.said = "" // the summary is no answer
    agent.block = this.#send(agent.who, "SessionStart", { source: "compact" })
  }

  /** Report the end of a turn, with the last thing that the agent said in it. */
  async stop(id) {
    const agent = this.#agents.get(id)
    if (!agent) return
    const last_assistant_message = agent.said
    agent.said = ""
    const name = agent.who.agent_id ? "SubagentStop" : "Stop"
    await this.#send(agent.who, name, { last_assistant_message })
  }

  /** Let go of an agent whose session goes on in another folder. */
  forget(id) {
    this.#agents.delete(id)
  }

  end(id) {
    const agent = this.#agents.get(id)
    if (agent && !agent.who.agent_id) this.#send(agent.who, "SessionEnd")
    this.forget(id)
  }

  async endAll() {
    for (const id of this.#agents.keys()) this.end(id)
    await this.#queue
  }

  async #sendFor(id, name, fields) {
    if (!this.has(id)) return ""
    return this.#send(this.#agents.get(id).who, name, fields)
  }

  /** Run a hook after those before it, and give the text that it has for the agent. */
  #send(who, name, fields) {
    const event = { ...who, cwd: this.directory, hook_event_name: name, ...fields }
    this.#queue = this.#queue.then(async () => {
      const answer = await runHook(event)
      if (answer.receipt) this.inform?.(answer.receipt).catch(() => {})
      if (answer.systemMessage) this.warn(answer.systemMessage, who.session_id).catch(() => {})
      return answer.hookSpecificOutput?.additionalContext ?? ""
    })
    return this.#queue
  }
}

/** The plugin for OpenCode 1. */
const server = async ({ client, directory }) => {
  const warn = async (message) => client.tui.showToast({ body: { message, variant: "warning" } })
  const inform = async (message) => client.tui.showToast({ body: { message, variant: "info" } })
  const agents = new Agents(directory, warn, inform)
  let titlePrompt

  // The hook for the system prompt is not told whose it is, but it begins with its agent's own.
  const isForTitle = async (system) => {
    titlePrompt ??= client.app
      .agents()
      .then(({ data }) => data.find((agent) => agent.name === "title").prompt)
      .catch(() => "")
    const prompt = await titlePrompt
    return Boolean(prompt) && system.startsWith(prompt)
  }

  return {
    "chat.message": async ({ sessionID }, { message, parts }) => {
      if (!agents.has(sessionID)) {
        const { data: session } = await client.session.get({ path: { id: sessionID } })
        agents.start(sessionID, session?.parentID, message.agent)
      }
      const typed = parts.find((part) => part.type === "text" && !part.synthetic)
      const news = typed && (await agents.prompt(sessionID, typed.text))
      if (news) parts.push({ ...typed, id: `${typed.id}${ID}`, text: news, synthetic: true })
    },

    "experimental.chat.system.transform": async ({ sessionID }, { system }) => {
      const block = await agents.block(sessionID)
      // Each item becomes a system message, and some models refuse a second one.
      if (block && !(await isForTitle(system[0]))) system[0] += `\n\n${block}`
    },

    "tool.execute.after": async ({ sessionID, tool, args }, result) => {
      if (!result) return
      const news = await agents.step(sessionID, tool, args, result.metadata?.exit, result.output)
      if (news && result.content) result.content.push({ type: "text", text: news })
      else if (news) result.output += `\n\n${news}`
    },

    "experimental.text.complete": async ({ sessionID }, { text }) => {
      agents.noteText(sessionID, text)
    },

    event: async ({ event: { type, properties } }) => {
      if (type === "session.compacted") agents.renew(properties.sessionID)
      else if (type === "session.idle") await agents.stop(properties.sessionID)
    },

    dispose: () => agents.endAll(),
  }
}

const TURN_ENDS = ["succeeded", "failed", "interrupted"].map((how) => `session.execution.${how}`)

/** The plugin for OpenCode 2. One process may serve many folders, and calls this for each. */
const setup = async ({ event, location, session, tool }) => {
  // A plugin can show nothing here, so the agent is asked to pass a message on.
  const warn = async (message, sessionID) =>
    session.synthetic({ sessionID, text: `Tell the user: ${message}`, resume: false })
  const agents = new Agents(location.directory, warn)
  const compacted = new Set() // sessions that are due a new block
  const scripts = new Set() // calls of `execute` that are running

  // A turn can go on here with no prompt: after a move from another folder, or a restart.
  const prepare = async (sessionID) => {
    if (!agents.has(sessionID)) {
      const { parentID, agent } = await session.get({ sessionID })
      agents.start(sessionID, parentID, agent)
    }
    if (compacted.delete(sessionID)) agents.renew(sessionID)
  }

  const addMemory = async ({ sessionID, system, messages }) => {
    await prepare(sessionID)
    const block = await agents.block(sessionID)
    if (block) system.push({ type: "text", text: block }) // the parts make one system message
    for (const message of messages) {
      const news = message.metadata?.[ID]
      if (news) message.content.push({ type: "text", text: news })
    }
  }

  await session.hook("prompt", async (input) => {
    await prepare(input.sessionID)
    const news = await agents.prompt(input.sessionID, input.prompt.text)
    // Stored beside the prompt, so that it is not shown as the user's words.
    if (news) input.metadata = { ...input.metadata, [ID]: news }
  })

  await session.hook("context", addMemory) // a request for a title has another hook

  // The event for a compaction's end may come after the next request, so this hook stands for it.
  await session.hook("compaction", async (request) => {
    await addMemory(request) // the provider's cache serves only a request that begins the same
    compacted.add(request.sessionID)
  })

  await tool.hook("execute.before", (call) => {
    if (call.tool === "execute") scripts.add(call.id)
  })

  await tool.hook("execute.after", async (call) => {
    if (call.tool === "execute") scripts.delete(call.id)
    // What a script calls has the script's id. The agent would not see news in such a result.
    if (call.status !== "completed" || scripts.has(call.id)) return
    const { sessionID, input, result } = call
    const exit = result.metadata?.exit
    const news = await agents.step(sessionID, call.tool, input, exit, result.output?.output)
    if (news) result.content = [...result.content, { type: "text", text: news }]
  })

  const follow = async () => {
    for await (const { type, data } of event.subscribe()) {
      if (type === "session.text.ended") agents.noteText(data.sessionID, data.text)
      else if (TURN_ENDS.includes(type)) agents.stop(data.sessionID)
      else if (type === "session.deleted") agents.end(data.sessionID)
      else if (type === "session.moved" && data.location.directory !== location.directory) {
        agents.forget(data.sessionID)
      }
    }
  }
  follow().catch(() => {}) // the events end when the plugin is unloaded

  return () => agents.endAll()
}

export default { id: ID, server, setup }
