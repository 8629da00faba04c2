//! A Claude that an SDK has started before it knew the folder, and whose account was chosen blind.

use switch_claude::stream::Claim;
use switch_select::choose::{Rule, Wanted, choose};
use switch_types::describe;

use super::Services;

/// Why the spare must not have this session, if its folder belongs to another account or pool. The
/// SDK's contract is that the program then starts a Claude in that folder.
pub(super) fn objection(claim: &Claim, services: &Services) -> Option<String> {
    let Services { context, account, .. } = services;
    let folder = claim.folder(&context.cwd.clone().unwrap_or_default(), context.state.home());
    let registry = context.registry();
    let wanted = Wanted::new(None, Some(&folder), &[]);
    let choice = match choose(&context.state, &context.env, &registry, wanted) {
        Ok(choice) => choice,
        Err(error) => return Some(format!("claim_failed: {}", describe(&error))),
    };
    let due = choice.account?;
    let here = registry.get(&account.id).unwrap_or(account);
    let is_bound_elsewhere = matches!(choice.rule, Rule::Bound(_)) && due.id != here.id;
    (is_bound_elsewhere || due.pool() != here.pool()).then(|| {
        format!(
            "claim_failed: this spare is on {}, and a session in that folder starts on {}, because \
             {}; start it with query()",
            here.name, due.name, choice.rule
        )
    })
}

/// Has every later Claude started as the spare has now been set up.
pub(super) fn on_claimed(claim: &Claim, services: &mut Services) {
    let (before, home) = (&services.context, services.context.state.home());
    let folder = claim.folder(&before.cwd.clone().unwrap_or_default(), home);
    let mut context = before.following(Some(&folder)).unwrap_or_else(|| (**before).clone());
    context.args = context.args.without_beginning();
    for dir in claim.added_dirs(&folder, home) {
        context.args = context.args.adding("--add-dir", dir);
    }
    if claim.unrepeatable().is_none() {
        claim.env.iter().for_each(|(name, value)| context.env.set(name, value));
    }
    services.context = context.into();
}
