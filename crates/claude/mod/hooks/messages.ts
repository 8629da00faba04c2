// Written by switchctl. The lines of JSON that the mod and the launcher exchange.
// `switch_claude::module` has the same messages in Rust, and says what each means.
import type { PromptBox, SessionRateLimit } from 'claude-code'
import type { CommandsOrder, CommandsReport, CommandsState } from './commands'

export type Wakeup = { prompt: string; at: number }

export type Row = { name: string; label: string; description: string; is_first_choice: boolean }

type Step = { subagent: boolean; limits: readonly SessionRateLimit[] }

export type Question =
  | ({ type: 'request'; model: string } & Step)
  | ({ type: 'failed'; retrying: boolean } & Step)
  | { type: 'accounts' }

export type FromMod =
  | (Question & { id: number })
  | ({ type: 'input' | 'command' } & PromptBox)
  | { type: 'stash' | 'interrupted' | 'rewound' | 'limit_menu' | 'ran' }
  | { type: 'wakeup'; wakeup: Wakeup | null }
  | { type: 'left'; id: number }
  | CommandsReport
  | {
      type: 'collected'
      draft: PromptBox
      agents: string[]
      rules?: object[]
      directories?: object[]
      mode?: string
      scratchpad?: string
    }

export type Welcome = {
  type: 'welcome'
  pid: number
  picker_key: { key: string; ctrl?: true; meta?: true }
  holds_requests: boolean
  commands: CommandsState
}

export type Answer = { type: 'answer' | 'rows'; id: number; retry?: boolean; rows?: Row[] }

export type Order =
  | { type: 'show' | 'submit'; text: string }
  | { type: 'run'; command: string; args: string }
  | { type: 'save' | 'collect' | 'read' }
  | ({ type: 'fill' } & PromptBox)
  | { type: 'resume'; agent: string; text: string }
  | ({ type: 'wake' } & Wakeup)
  | CommandsOrder
  | { type: 'exit'; tasks: string[] }

export type ToMod = Welcome | Answer | Order
