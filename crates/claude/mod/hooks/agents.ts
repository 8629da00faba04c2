// Written by switchctl. It lists, stops and resumes the agents that work beside the conversation.
import type { AgentInfo, EngineInterface as Api, On } from 'claude-code'
import { tell } from './link'
import type { Teammate } from './messages'

/** The resumed subagents whose reports are ours to pass on, each with what to call as it begins. */
const inForeground = new Map<string, () => void>()

/** The subagents that we have stopped and that are to go on. */
const paused = new Set<string>()

/** A teammate in a pane is another process, and has its address for an id. */
function hasPane(agent: AgentInfo): boolean {
  return agent.id === agent.teammateId
}

function isAtWork(agent: AgentInfo): boolean {
  return agent.status === 'running' && !hasPane(agent)
}

/** Those that are at work, each as the outermost agent above it, which is the one to report to the conversation. */
export async function agentsAtWork($: Api): Promise<string[]> {
  const all = await $.agent.list()
  const outermost = (agent: AgentInfo): AgentInfo => {
    const parent = all.find(({ id }) => id === agent.parentId)
    return parent ? outermost(parent) : agent
  }
  return [...new Set(all.filter(isAtWork).map(agent => outermost(agent).id))]
}

export async function otherTeammates($: Api): Promise<Teammate[]> {
  const teammates = (await $.agent.list()).filter(agent => agent.teammateId && agent.taskStatus === 'running')
  const others = teammates.filter(agent => !isAtWork(agent))
  return others.map(agent => ({ id: agent.id, name: agent.name ?? agent.id, has_pane: hasPane(agent) }))
}

/** Returns the subagents that were at work. One may have gone with the agent above it. */
export async function stopAgents($: Api, workflows: readonly string[]): Promise<string[]> {
  const agents = await agentsAtWork($)
  const inner = (await $.agent.list()).filter(isAtWork).map(agent => agent.id)
  for (const id of [...agents, ...inner]) paused.add(id)
  await Promise.allSettled([...new Set([...workflows, ...agents, ...inner])].map(id => $.tool.call({ tool: 'TaskStop', task_id: id })))
  return agents
}

/** Where background tasks are off, the subagent runs within the call and reports to nobody. */
export async function resumeAgent($: Api, agentId: string, text: string): Promise<void> {
  const { isBackgroundEnabled } = await $.agent.limits()
  const begun = new Promise<undefined>(resolve => {
    if (!isBackgroundEnabled) inForeground.set(agentId, () => resolve(undefined))
  })
  const sent = await Promise.race([$.session.send({ to: { agentId }, text }), begun])
  if (sent?.isDelivered === false) throw new Error(sent.reason)
}

export function notePaused(agentId: string): void {
  paused.add(agentId)
}

/** Claude removes a stopped agent's worktree if that is clean, and then resumes the agent in the main checkout. */
export function keepWorktrees(on: On): void {
  on('vcs.status', { agentId: /./ }, ($, e, next) => (paused.delete(e.agentId ?? '') ? { unknown: 'the agent is paused' } : next(e)))
}

export function passReportsOn(on: On): void {
  on('turn.start', { agentId: /./ }, ($, e, next) => {
    inForeground.get(e.agentId ?? '')?.()
    return next(e)
  })
  on('turn.complete', { agentId: /./ }, ($, e, next) => {
    const agent = e.agentId ?? ''
    if (inForeground.delete(agent) && !e.isAborted) tell({ type: 'report', agent, text: e.answer })
    return next(e)
  })
}
