// The user's answer to a permission request: yes, and for `water` a yes for the whole session.
export function decide(tool, input) {
  const decision = { behavior: "allow", updatedInput: input };
  if (tool === "AskUserQuestion") {
    decision.updatedInput = { ...input, answers: { [input.questions[0].question]: "Pear" } };
  }
  if (input.command?.startsWith("water")) {
    const rules = [{ toolName: "Bash", ruleContent: "water:*" }];
    decision.updatedPermissions = [{ type: "addRules", rules, behavior: "allow", destination: "session" }];
  }
  return decision;
}
