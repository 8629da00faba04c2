//! Where a conversation goes, and whether it may.

use jiff::Timestamp;
use switch_machine::target::{
    Approval, Crossing, Facts, Need, Party, Question, approve, choose, need_of_pick,
};
use switch_machine::{Cause, Caveat, PreflightRequest, Refusal, SignIn, Switch};
use switch_registry::{AccountName, Standing};

use crate::simulation::{A, Accounts, B, C, OUTSIDER};

fn request(accounts: &Accounts, to: Option<usize>, cause: Cause) -> PreflightRequest {
    let switch = Switch { to: to.map(|to| accounts.id(to)), ..Switch::default() };
    PreflightRequest { from: accounts.id(A), came_from: None, switch, cause }
}

fn facts(accounts: &Accounts, to: usize, standing: Standing) -> Facts<'_> {
    Facts {
        from: Party { account: accounts.get(A), standing: Standing::SignedIn },
        to: Party { account: accounts.get(to), standing },
        bound: None,
        target_is_spent: false,
    }
}

fn name(text: &str) -> AccountName {
    text.parse().unwrap()
}

#[test]
fn with_no_name_it_goes_back_else_to_the_latest_used_in_the_pool_else_to_the_only_other() {
    let mut accounts = Accounts::new();
    let [b, c, outsider] = [B, C, OUTSIDER].map(|index| accounts.id(index));
    let mut request = request(&accounts, None, Cause::SlashCommand);
    let chosen = |accounts: &Accounts, request: &PreflightRequest| {
        choose(&accounts.registry, request).map(|account| account.id.clone())
    };
    assert!(matches!(chosen(&accounts, &request), Err(Refusal::Ambiguous(_))));
    accounts.registry.get_mut(&c).unwrap().last_used = Some(Timestamp::UNIX_EPOCH);
    accounts.registry.get_mut(&outsider).unwrap().last_used = Some(Timestamp::MAX);
    assert_eq!(chosen(&accounts, &request), Ok(c.clone()));
    request.came_from = Some(b.clone());
    for next in [b, c, outsider] {
        assert_eq!(chosen(&accounts, &request), Ok(next.clone()));
        accounts.registry.remove(&next);
    }
    assert_eq!(chosen(&accounts, &request), Err(Refusal::Alone));
}

#[test]
fn a_named_account_that_is_gone_never_becomes_another() {
    let mut accounts = Accounts::new();
    let request = request(&accounts, Some(B), Cause::Cli);
    accounts.registry.remove(&accounts.id(B));
    assert_eq!(choose(&accounts.registry, &request), Err(Refusal::Unregistered));
}

#[test]
fn an_automatic_move_needs_two_known_logins_in_one_pool() {
    use Standing::{Changed, Expired, SignedIn, SignedOut, Unknown};
    let accounts = Accounts::new();
    for cause in [Cause::Threshold, Cause::ExtraUsage, Cause::Limit, Cause::Restart] {
        let verdict = |from, to, standing| {
            let mut facts = facts(&accounts, to, standing);
            facts.from.standing = from;
            approve(&request(&accounts, Some(to), cause), facts)
        };
        assert_eq!(verdict(SignedIn, B, SignedIn), Ok(Approval::default()));
        assert_eq!(verdict(SignedIn, OUTSIDER, SignedIn), Err(Refusal::Unfit(name("outsider"))));
        for standing in [Changed, Expired, SignedOut, Unknown] {
            assert_eq!(verdict(SignedIn, B, standing), Err(Refusal::Unfit(name("b"))));
        }
        for standing in [Changed, Unknown] {
            assert_eq!(verdict(standing, B, SignedIn), Err(Refusal::Unfit(name("a"))));
        }
    }
}

#[test]
fn a_move_by_hand_may_leave_the_pool_but_from_a_bound_folder_only_with_a_yes() {
    let accounts = Accounts::new();
    let mut request = request(&accounts, Some(OUTSIDER), Cause::SlashCommand);
    let free = facts(&accounts, OUTSIDER, Standing::SignedIn);
    let bound = Facts { bound: Some(accounts.get(A)), ..free };
    assert_eq!(approve(&request, free).unwrap().caveats, [Caveat::OtherPool]);
    let Err(Refusal::NeedsYes(question)) = approve(&request, bound) else { panic!("not asked") };
    assert_eq!(question.crossing.unwrap().bound, Some(name("a")));
    request.switch.confirmed = true;
    assert_eq!(approve(&request, bound).unwrap().caveats, [Caveat::OtherPool]);
}

#[test]
fn a_move_by_hand_heeds_the_targets_login_and_room() {
    let accounts = Accounts::new();
    let [here, named, unnamed] =
        [Some(A), Some(B), None].map(|to| request(&accounts, to, Cause::SlashCommand));
    let [signed_in, expired, changed] = [Standing::SignedIn, Standing::Expired, Standing::Changed]
        .map(|standing| facts(&accounts, B, standing));
    let stays = facts(&accounts, A, Standing::SignedIn);
    assert_eq!(approve(&here, stays), Err(Refusal::AlreadyThere(name("a"))));
    assert_eq!(approve(&named, expired).unwrap().sign_in, Some(SignIn::default()));
    assert_eq!(approve(&named, changed).unwrap().caveats, [Caveat::LoginChanged]);
    assert_eq!(approve(&unnamed, changed), Err(Refusal::LoginChanged(name("b"))));
    assert_eq!(approve(&named, signed_in), Ok(Approval::default()));
}

/// A name typed in Claude, a name typed in a shell, a pick in each, and no name in each.
fn doors(accounts: &Accounts, to: usize) -> Vec<PreflightRequest> {
    let mut doors = Vec::new();
    for (to, picked) in [(Some(to), false), (Some(to), true), (None, false)] {
        for cause in [Cause::SlashCommand, Cause::Cli] {
            let mut request = request(accounts, to, cause);
            request.switch.picked = picked;
            doors.push(request);
        }
    }
    doors
}

#[test]
fn only_a_typed_name_leaves_the_pool_without_a_yes() {
    let accounts = Accounts::new();
    let [inside, outside] = [B, OUTSIDER].map(|to| facts(&accounts, to, Standing::SignedIn));
    assert_eq!(need_of_pick(inside), Need::Nothing);
    assert!(doors(&accounts, B).iter().all(|door| approve(door, inside).is_ok()));
    let Need::Yes(question) = need_of_pick(outside) else { panic!("not asked") };
    for mut door in doors(&accounts, OUTSIDER) {
        let expected = (!door.switch.is_typed()).then(|| Refusal::NeedsYes(question.clone()));
        assert_eq!(approve(&door, outside).err(), expected);
        door.switch.confirmed = true;
        assert_eq!(approve(&door, outside).unwrap().caveats, [Caveat::OtherPool]);
    }
}

#[test]
fn a_pick_asks_when_a_login_makes_the_pool_a_guess() {
    let accounts = Accounts::new();
    let crossing = Some(Crossing { bound: None, receiver: None });
    let question = Question { to: name("b"), crossing, is_spent: false, is_billed: false };
    for standing in [Standing::Changed, Standing::Unknown] {
        assert_eq!(need_of_pick(facts(&accounts, B, standing)), Need::Yes(question.clone()));
    }
    let mut changed_source = facts(&accounts, B, Standing::SignedIn);
    changed_source.from.standing = Standing::Changed;
    assert!(matches!(need_of_pick(changed_source), Need::Yes(_)));
}

#[test]
fn every_door_asks_before_a_spent_account_and_one_question_holds_all_reasons() {
    let accounts = Accounts::new();
    let spent = |to| Facts { target_is_spent: true, ..facts(&accounts, to, Standing::SignedIn) };
    let question = Question { to: name("b"), crossing: None, is_spent: true, is_billed: false };
    for mut door in doors(&accounts, B) {
        assert_eq!(approve(&door, spent(B)), Err(Refusal::NeedsYes(question.clone())));
        door.switch.confirmed = true;
        assert_eq!(approve(&door, spent(B)), Ok(Approval::default()));
    }
    let Need::Yes(both) = need_of_pick(spent(OUTSIDER)) else { panic!("not asked") };
    assert!(both.is_spent && both.crossing.is_some());
}

#[test]
fn only_a_line_typed_in_claude_leads_to_a_sign_in_and_other_doors_ask_for_one() {
    let accounts = Accounts::new();
    for standing in [Standing::SignedOut, Standing::Expired] {
        let facts = facts(&accounts, B, standing);
        assert_eq!(need_of_pick(facts), Need::SignIn);
        for door in doors(&accounts, B) {
            let expected = match (door.cause, door.switch.picked) {
                (Cause::SlashCommand, false) => Ok(Some(SignIn::default())),
                _ => Err(Refusal::SignInFirst(name("b"))),
            };
            assert_eq!(approve(&door, facts).map(|it| it.sign_in), expected);
        }
    }
}
