// Written by switchctl. The mod tells the launcher what Claude holds, and does what the launcher says.
// It decides nothing, and without a launcher it only passes five events on.
import type { Register } from 'claude-code'
import { keepWorktrees, passReportsOn } from './agents'
import { watchStopChecks } from './checks'
import { keepCommands } from './commands'
import { enterFolder, guardFolder } from './folder'
import { registerSpelling, watchInput } from './input'
import { connect } from './link'
import { serve } from './orders'
import { offerPicker } from './picker'
import { checkRequests, checkSteps, checkTools, linkBeforeRequests, reportPermissions, takePipesRelay } from './piped'
import { canSeeRequests, holdRequests, holdSteps, reportBeforeQuestions, watchSpending } from './requests'
import { drawMessages } from './showing'
import { answerSlash } from './slash'
import { keepSessionOpen, reportServers, takeEndNote, watchTurns, watchWakeups, watchWork } from './work'

export const register: Register = on => {
  watchTurns(on)
  keepSessionOpen(on)

  on('session.start', async ($, e, next) => {
    if (!e.isInteractive) await takeEndNote($)
    const guard = e.isInteractive ? await $.env.get('CLAUDE_SWITCH_RELAY') : await takePipesRelay($)
    if (!guard) return next(e)
    const welcome = await connect($, guard)
    const isJob = welcome ? welcome.is_job : e.isInteractive && Boolean(await $.env.get('CLAUDE_JOB_DIR'))
    if (welcome) void serve($)
    else if (!isJob) return next(e)
    if (isJob) linkBeforeRequests($, guard)
    if (welcome?.enter.length) {
      guardFolder(on)
      void enterFolder($, welcome.enter)
    }
    keepWorktrees(on)
    watchWakeups(on)
    reportBeforeQuestions(on)

    if (!e.isInteractive || !welcome || isJob) {
      if (!e.isInteractive) reportPermissions(on)
      checkTools(on)
      if (await canSeeRequests($)) {
        watchStopChecks(on)
        checkRequests(on)
      } else checkSteps(on)
      return next(e)
    }

    // An earlier hook is asked first, so `/switch` is never put off for a switch.
    answerSlash(on, guard, welcome.pid)
    offerPicker(on, welcome.picker_key)
    drawMessages(on, guard)
    watchInput(on)
    watchWork(on)
    passReportsOn(on)
    watchSpending(on)
    keepCommands(on, welcome.commands)
    if (await canSeeRequests($)) {
      watchStopChecks(on)
      holdRequests(on)
    } else holdSteps(on, Boolean(await $.env.get('CLAUDE_CODE_RETRY_WATCHDOG')))
    await Promise.all([reportServers($), registerSpelling($)])
    return next(e)
  })
}
