// Written by switchctl from `switch_claude::claude_mod`, which says what each message means.

export type FromMod = { "type": "ask", id: number, question: Question, }
  | { "type": "left", id: number, }
  | { "type": "done", id: number, outcome: Outcome, }
  | { "type": "failed", id: number, cause: string, }
  | { "type": "input", draft: Draft, }
  | { "type": "shell_mode", is_on: boolean, }
  | { "type": "shell_line", is_open: boolean, }
  | { "type": "entered" }
  | { "type": "entered_behind", text: string, }
  | { "type": "figures", limits: Array<Window>, }
  | { "type": "model_figures", headers: { [key in string]: string }, }
  | { "type": "cost", usd: number, }
  | { "type": "report", agent: string, text: string, }
  | { "type": "servers", servers: Array<Server>, }
  | { "type": "permissions", permissions: Permissions, }
  | { "type": "queued", text: string, }
  | { "type": "stash" }
  | { "type": "spelled", text: string, }
  | { "type": "press", key: WantedKey, }
  | { "type": "picker_ready" }
  | { "type": "picker_left" }
  | { "type": "interrupted" }
  | { "type": "escape" }
  | { "type": "wakeup", wakeup: Wakeup | null, }
  | { "type": "limit_menu" }
  | { "type": "wrapping_up" }
  | { "type": "holds_steps" }
  | { "type": "requests_hidden" }
  | { "type": "stop_command", task: string, };

export type WantedKey = "open_picker" | "focus_pane";

export type Question = { "kind": "prompt", origin: string, }
  | { "kind": "request", sender: Sender, model: string, limits: Array<Window>, }
  | { "kind": "refused", subagent: boolean, headers: { [key in string]: string }, }
  | { "kind": "check", model: string, }
  | { "kind": "check_lost", model: string, headers: { [key in string]: string } | null, }
  | { "kind": "failed", subagent: boolean, limits: Array<Window>, retrying: boolean, }
  | { "kind": "tool", name: string, detail: string, }
  | { "kind": "paid_tool" }
  | { "kind": "command", command: CommandLine, is_builtin: boolean, }
  | { "kind": "accounts" }
  | { "kind": "pick", name: string, };

export type Sender = "turn" | "subagent" | "aside";

export type Outcome = { "kind": "nothing" }
  | { "kind": "input", draft: Draft, }
  | { "kind": "agents", agents: Array<string>, }
  | { "kind": "collected", session: Session, mark: string | null, };

export type ToMod = { "type": "welcome", pid: number, picker_key: KeyMatcher, commands: State, enter: Array<ShellCall>, is_job: boolean, }
  | { "type": "answer", id: number, answer: Answer, }
  | { "type": "order", id: number, order: Order, };

export type Answer = { "kind": "proceed" }
  | { "kind": "retry" }
  | { "kind": "skip" }
  | { "kind": "deny", reason: string, }
  | { "kind": "rows", rows: Array<Row>, }
  | { "kind": "confirm", text: string, };

export type Order = { "kind": "show", text: string, }
  | { "kind": "place", lines: Array<Array<Piece>>, }
  | { "kind": "redraw_statusline" }
  | { "kind": "end_turn" }
  | { "kind": "open_picker" }
  | { "kind": "submit", text: string, }
  | { "kind": "run", command: CommandLine, }
  | { "kind": "mark" }
  | { "kind": "collect", has_messages: boolean, }
  | { "kind": "read" }
  | { "kind": "fill", draft: Draft, }
  | { "kind": "prepend", draft: Draft, }
  | { "kind": "await_folder" }
  | { "kind": "prepare_spelling" }
  | { "kind": "end_tool", tool: number, reason: string, }
  | { "kind": "stop_agents", workflows: Array<string>, }
  | { "kind": "take_escape", is_on: boolean, }
  | { "kind": "resume", agent: string, text: string, }
  | { "kind": "wake", wakeup: Wakeup, }
  | { "kind": "update_commands", state: State, }
  | { "kind": "notify", text: string, };

export type CommandLine = { name: string, args: string, };

export type Window = { kind: string, percentUsed: number, resetsAt?: string, };

export type Wakeup = { prompt: string, at: number, };

export type Row = { name: string, group: string, forms: Array<Array<Piece>>, description: string, is_first_choice: boolean, };

export type Piece = { text: string, colour: string | null, is_bold: boolean, is_dim: boolean, };

export type Draft = { text: string, cursor: number, };

export type KeyMatcher = { key: string, ctrl: boolean, meta: boolean, };

export type Session = { draft: Draft, agents: Array<string>, teammates: Array<Teammate>, permissions: Permissions, mode: string | null, scratchpad: string | null, cwd: string | null, };

export type Teammate = { id: string, name: string, has_pane: boolean, };

export type Server = { name: string, state: string, };

export type ShellCall = { tool: string, command: string, };

export type Permissions = { rules: Array<Rule>, directories: Array<Directory>, };

export type Rule = { behavior: string, rule: string, source: string, };

export type Directory = { path: string, source: string, };

export type State = { prefix: string | null, carried: Array<Carried>, };

export type Carried = { id: string, description: string, is_running: boolean, };
