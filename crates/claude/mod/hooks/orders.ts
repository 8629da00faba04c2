// Written by switchctl. It carries out the launcher's orders. One that throws is answered as failed.
import type { EngineInterface as Api } from 'claude-code'
import { agentsAtWork, otherTeammates, resumeAgent, stopAgents } from './agents'
import { notify, updateCommands } from './commands'
import { whenEntered } from './folder'
import { fillDraft, prepareSpelling, prependDraft, readDraft } from './input'
import { isLinked, nextOrders, tell } from './link'
import type { Order, Outcome } from './messages'
import { ensurePickerOpens } from './picker'
import { place, redrawStatusline } from './showing'
import { takeEscape } from './slash'
import { endTool, endTurn } from './work'

/** Sends and obeys for the whole session. A call that a hook makes fails if that hook is late. */
export async function serve($: Api): Promise<void> {
  while (isLinked()) {
    for (const { id, order } of await nextOrders($)) {
      obey($, order).then(
        outcome => tell({ type: 'done', id, outcome: outcome ?? { kind: 'nothing' } }),
        (error: unknown) => tell({ type: 'failed', id, cause: String(error) }),
      )
    }
  }
}

async function obey($: Api, order: Order): Promise<Outcome | undefined> {
  switch (order.kind) {
    case 'show':
      $.ui.log(order.text)
      return
    case 'place':
      await place($, order.lines)
      return
    case 'redraw_statusline':
      await redrawStatusline($)
      return
    case 'end_turn':
      await endTurn($)
      return
    case 'open_picker':
      ensurePickerOpens()
      return
    case 'submit':
      await $.prompt.submit({ text: order.text, asUser: true })
      return
    case 'run':
      await $.command.run({ command: order.command.name, args: order.command.args })
      return
    case 'mark':
      await mark($)
      return
    case 'collect':
      return collect($, order.has_messages)
    case 'read':
      return { kind: 'input', draft: await readDraft($) }
    case 'fill':
      return { kind: 'input', draft: await fillDraft($, order.draft) }
    case 'prepend':
      return { kind: 'input', draft: await prependDraft($, order.draft) }
    case 'await_folder':
      await whenEntered($)
      return
    case 'prepare_spelling':
      await prepareSpelling($)
      return
    case 'end_tool': {
      const agents = await agentsAtWork($)
      endTool(order.tool, order.reason)
      return { kind: 'agents', agents }
    }
    case 'stop_agents':
      return { kind: 'agents', agents: await stopAgents($, order.workflows) }
    case 'take_escape':
      takeEscape(order.is_on)
      return
    case 'resume':
      await resumeAgent($, order.agent, order.text)
      return
    case 'wake': {
      const { prompt, at } = order.wakeup
      const delaySeconds = Math.round((at - Date.now()) / 1000)
      const reason = 'carried over a switch'
      const { deny } = await $.tool.call({ tool: 'ScheduleWakeup', delaySeconds, prompt, reason, noop: false })
      if (deny !== undefined) throw new Error(deny)
      tell({ type: 'wakeup', wakeup: order.wakeup })
      return
    }
    case 'update_commands':
      updateCommands($, order.state)
      return
    case 'notify':
      await notify($, order.text)
      return
  }
}

/** Adds a row that is neither drawn nor sent, and returns its id. */
async function mark($: Api): Promise<string> {
  const { uuid, deny } = await $.session.append({ message: { type: 'system', name: 'switchctl.mark', content: [] } })
  if (uuid === undefined) throw new Error(deny)
  return uuid
}

async function collect($: Api, hasMessages: boolean): Promise<Outcome> {
  await whenEntered($)
  const marked = hasMessages ? await mark($) : null
  const { value: permissions } = await $.state.get({ plugin: 'engine', key: 'rules' })
  const session = {
    agents: await agentsAtWork($),
    teammates: await otherTeammates($),
    permissions: permissions ?? { rules: [], directories: [] },
    mode: (await $.state.get({ plugin: 'engine', key: 'mode' })).value ?? null,
    scratchpad: (await $.session.info()).scratchpadDir ?? null,
    cwd: await $.session.cwd(),
    draft: await readDraft($),
  }
  return { kind: 'collected', session, mark: marked }
}
