"""A bonus is paid as promised, once, or the study is refused before launch."""

import json
import re
import shlex
import shutil
from pathlib import Path

import pytest

from recommender_core.study import load_study
from tests.commands.shortcuts import export_in_memory, reading_once
from tests.support.mock_panel import SECTIONS
from tests.support.payouts import (
    PANEL_STUDY,
    SURVEY,
    arrive,
    earn_bonus,
    lines_of,
    on_panel,
    price_step,
    write_export,
)

RECRUIT = ("recruit", "shop", "--url", "https://lab.example.org", "--places", 9, "--out", "out")
LIST = f"bonuses_{PANEL_STUDY}.txt"

__all__ = ["reading_once"]

pytestmark = pytest.mark.usefixtures("empty_project", "reading_once")


def export_of(names, study="shop", currency="$", panel_study=PANEL_STUDY):
    """Return an export in which each of these people has earned a bonus of 0.99."""
    folder = Path("studies", study)
    loaded = load_study(folder if folder.exists() else on_panel([price_step(currency)], study))
    walks = [earn_bonus(loaded, seed, name, panel_study) for seed, name in enumerate(names)]
    return export_in_memory(loaded, walks, study)


def listed(folder):
    return lines_of(folder, "bonuses*.txt")


@pytest.mark.parametrize(
    ("written", "code", "other", "reward"), [("$", "USD", "GBP", 200), ("£", "GBP", "usd", 150)]
)
def test_the_posting_and_the_list_are_in_the_currency_of_the_page(
    recstudy, written, code, other, reward
):
    export = export_of(["ann"], currency=written)
    assert "promise a bonus" in recstudy(*RECRUIT, "--currency", other).err
    assert f"account that pays in {code}" in recstudy(*RECRUIT, "--minutes", 10).out
    assert json.loads(Path("out/draft.json").read_text())["reward"] == reward
    assert f"0.99 {code} in all" in recstudy("payments", export).out


@pytest.mark.parametrize("currency", ["¥", "¢", "€", "pts"])
def test_a_currency_that_prolific_cannot_pay_stops_the_launch_and_is_on_no_list(recstudy, currency):
    export = export_of(["ann"], currency=currency)
    checked = recstudy("check", "shop")
    assert checked.status == 1 and f"promise a bonus in {currency}" in checked.out
    assert "GBP or USD" in recstudy(*RECRUIT).err and not Path("out").exists()
    assert recstudy("payments", export).status == 0 and listed("payments") == []
    assert "which Prolific cannot pay" in Path("payments/settle_by_hand.csv").read_text("utf-8")


@pytest.mark.parametrize(
    ("steps", "options", "refusal"),
    [
        ([price_step("$"), price_step("£", "again")], {}, "Use one currency"),
        ([price_step("£")], {"panel": SECTIONS["connect"]}, "Connect pays in USD"),
        ([price_step()], {"files": {"texts/de.toml": 'price.money = "{amount} €"'}}, "leaves out"),
        ([price_step("€")], {"panel": SECTIONS["other"]}, None),
        (['{ type = "price", currency = "¥" }'], {}, None),
    ],
)
def test_only_a_promise_that_cannot_be_kept_is_refused(recstudy, steps, options, refusal):
    checked = recstudy("check", on_panel(steps, **options))
    assert (checked.status == 1 and refusal in checked.out) if refusal else checked.status == 0


@pytest.mark.parametrize("paid", ["payments", f"payments/{LIST}"])
def test_an_equal_bonus_from_a_second_study_is_paid(recstudy, paid):
    recstudy("payments", export_of(["ann", "bob"]))
    second = export_of(["ann"], "second")
    assert recstudy("payments", second, "--paid", paid, "--out", "next").status == 0
    assert listed("next") == ["ann,0.99"]


def test_a_list_that_could_mean_either_study_is_not_guessed_at(recstudy):
    recstudy("payments", export_of(["ann"]))
    Path("paid.txt").write_text("ann,0.99\nbob,0.99\n")
    recstudy("payments", export_of(["ann", "bob"], "second"), "--paid", "paid.txt", "--out", "next")
    assert listed("next") == [] and lines_of("next", "paid_before.txt") == ["bob;0.99"]
    assert 'ann,0.99,"is in paid.txt' in Path("next/settle_by_hand.csv").read_text()


def test_a_new_folder_lists_no_bonus_again_unless_it_was_never_sent(recstudy, tmp_path):
    recstudy("payments", export_of(["ann"]))
    export, far = export_of(["ann", "bob"]), tmp_path / "far" / "away"
    for out in ("payments", "next", far):
        refusal = recstudy("payments", export, "--out", out).err
        assert "--paid payments" in refusal and "--list-again" in refusal
    assert not Path("next").exists()
    recstudy("payments", export, "--list-again")
    assert listed("payments") == ["ann,0.99", "bob,0.99"]
    export = export_of(["ann", "bob", "cem"])
    recstudy("payments", export, "--paid", "payments", "--out", "next")
    assert listed("next") == ["cem,0.99"]
    # What was said once is remembered, even if the folders are tidied away.
    for folder in ("payments", "next"):
        shutil.rmtree(folder)
    assert "1 of these bonuses" in recstudy("payments", export, "--out", far).err
    assert recstudy("payments", export, "--paid", "next", "--out", far).status == 0
    assert listed(far) == [] and len(lines_of(far, "paid_before.txt")) == 3


def test_a_folder_of_lists_tells_another_computer_what_was_paid(recstudy):
    recstudy("payments", export_of(["ann"]))
    recstudy("payments", export_of(["ann", "bob"]), "--paid", "payments", "--out", "next")
    shutil.rmtree("payments")
    Path("bonus_ledger.json").unlink()
    Path("next").rename("../copy")
    recstudy("payments", export_of(["ann", "bob", "cem"]), "--paid", "../copy")
    assert listed("payments") == ["cem,0.99"]


def test_lists_without_their_part_of_the_ledger_count_for_their_own_study(recstudy):
    Path("old").mkdir()
    for name, text in {"approve.txt": "ann", f"approve_{PANEL_STUDY}.txt": "ann"}.items():
        Path("old", name).write_text(text)
    Path("old", LIST).write_text("ann,0.99\n")
    export = export_of(["ann", "bob"])
    assert "--paid old" in recstudy("payments", export).err
    recstudy(
        "payments", export_of(["ann"], "second", panel_study="b"), "--paid", "old", "--out", "b"
    )
    recstudy("payments", export, "--paid", "old")
    assert (listed("payments"), listed("b")) == (["bob,0.99"], ["ann,0.99"])


def test_a_damaged_ledger_stops_the_command(recstudy):
    Path("bonus_ledger.json").write_text("[{")
    assert "damaged" in recstudy("payments", export_of(["ann"])).err


def test_every_bonus_that_is_on_no_list_is_named(recstudy):
    study = load_study(on_panel([price_step(), SURVEY]))
    names = ["ann", "ANN", "bob,99", None, "cem"]
    walks = [earn_bonus(study, seed, name) for seed, name in enumerate(names)]
    walks.append(arrive(study, 9, "quit").go_to("pay-2").submit(price_1="0"))
    recstudy("payments", write_export(study, walks))
    assert listed("payments") == ["cem,0.99"]
    assert lines_of("payments", "settle_by_hand.csv")[1:] == [
        ",0.99,has no ID,USD,p3",
        "ANN,0.99,finished more than once,USD,p1",
        "ann,0.99,finished more than once,USD,p0",
        '"bob,99",0.99,has an ID that the bulk field could misread,USD,p2',
        "quit,0.99,did not finish,USD,p9",
    ]


def test_an_id_that_begins_with_a_hyphen_is_pasted_as_it_is(recstudy):
    study = load_study(on_panel([price_step()]))
    export = write_export(study, [earn_bonus(study, 0, "-AbC9")])
    recstudy("payments", export)
    assert lines_of("payments", "approve*.txt") == ["-AbC9", "-AbC9"]
    assert listed("payments") == ["-AbC9,0.99"]
    assert "1 already paid" in recstudy("payments", export, "--paid", "payments", "--out", "b").out


def test_a_rehearsal_under_devserver_is_not_paid(recstudy):
    study = load_study(on_panel([price_step()]))
    walks = [earn_bonus(study, seed, name) for seed, name in enumerate(["ann", "me"])]
    walks[1].person.devserver = True
    export = export_in_memory(study, walks)
    assert "1 arrived under devserver" in recstudy("payments", export).out
    assert (lines_of("payments", "approve.txt"), listed("payments")) == (["ann"], ["ann,0.99"])
    recstudy("payments", export, "--include-tests", "--list-again")
    assert lines_of("payments", "approve.txt") == ["ann", "me"]


def test_a_reused_folder_holds_only_the_latest_lists(recstudy):
    study = load_study(on_panel([SURVEY]))
    Path("prolific.csv").write_text("Participant id,Status\nann,RETURNED\n")
    first = export_in_memory(study, [arrive(study, 1, "ann", "a").finish()])
    recstudy("payments", first, "--prolific", "prolific.csv")
    Path("payments/my_notes.txt").write_text("mine")
    recstudy("payments", export_in_memory(study, [arrive(study, 2, "bob", "b").finish()]))
    assert {path.name for path in Path("payments").glob("[!.]*")} == {
        *("approve.txt", "approve_b.txt", "statuses.csv", "summary.txt", "my_notes.txt")
    }


def test_lists_of_simulated_people_say_so(recstudy):
    recstudy("simulate", on_panel([price_step()]), "--participants", 5, "--out", "sim")
    assert "simulated. Pay no one" in recstudy("payments", "sim").out
    assert "simulated. Pay no one" in lines_of("payments", "summary.txt")[0]
    assert listed("payments") and all(line.startswith("simulated") for line in listed("payments"))
    shutil.rmtree("payments")
    assert recstudy("payments", export_of(["ann"])).status == 0
    assert len(json.loads(Path("bonus_ledger.json").read_text())) == 1


def test_a_list_that_was_replaced_unsent_is_never_taken_for_paid(recstudy):
    first, second = export_of(["ann"]), export_of(["bob"], "second", panel_study="b")
    recstudy("payments", first)
    recstudy("payments", second, "--list-again")
    assert recstudy("payments", first, "--paid", "payments", "--out", "next").status == 0
    assert listed("next") == ["ann,0.99"]


def test_a_list_named_as_paid_beside_another_study_stays_paid(recstudy):
    first, second = export_of(["ann"]), export_of(["ann"], "second")
    recstudy("payments", first)
    recstudy("payments", second, "--paid", "payments", "--out", "other")
    assert recstudy("payments", first, "--out", "next").status == 0
    assert (listed("other"), listed("next")) == (["ann,0.99"], [])


def advice_in(printed):
    """The options that the command tells the researcher to add once the lists are sent."""
    return shlex.split(re.search(r"add (--paid .*?)(?: to the next run)?\.\s", printed)[1])


@pytest.mark.parametrize("options", [[], ["--out", "week 1"]])
def test_the_printed_advice_pays_each_week_s_newcomers(recstudy, options):
    names = ["ann", "bob", "cem"]
    for week in (1, 2, 3):
        result = recstudy("payments", export_of(names[:week]), *options)
        assert result.status == 0, result.err
        options = advice_in(result.out)
        assert listed(options[1]) == [f"{names[week - 1]},0.99"]


@pytest.mark.parametrize("paid", ["payments", f"payments/{LIST}"])
def test_a_list_that_is_named_as_sent_is_never_replaced(recstudy, paid):
    """Running that command twice would take the new, unsent list for the paid one."""
    recstudy("payments", export_of(["ann"]))
    export = export_of(["ann", "bob"])
    refusal = recstudy("payments", export, "--paid", paid, "--list-again").err
    assert listed("payments") == ["ann,0.99"]
    recstudy("payments", export, *advice_in(refusal))
    assert listed("payments2") == ["bob,0.99"]


@pytest.mark.parametrize(
    ("answer", "still_due"), [(["--paid", "payments"], []), (["--list-again"], ["ann,0.99"])]
)
def test_a_deleted_folder_s_name_is_not_reused_before_its_lists_are_settled(
    recstudy, answer, still_due
):
    """Otherwise what is said of the second study's list would count for the first one's too."""
    first, second = export_of(["ann"]), export_of(["bob"], "second", panel_study="b")
    recstudy("payments", first)
    shutil.rmtree("payments")
    assert "paid twice" in recstudy("payments", second).err
    assert recstudy("payments", second, *answer).status == 0
    recstudy("payments", second, "--list-again")
    assert recstudy("payments", first, "--out", "next").status == 0
    assert listed("next") == still_due


def test_without_any_record_the_command_says_that_all_count_as_unpaid(recstudy):
    export = export_of(["ann", "bob"])
    assert "counts as unpaid" in recstudy("payments", export).out
    Path("paid.csv").write_text("ann\n")
    again = recstudy("payments", export, "--list-again", "--paid", "paid.csv")
    assert "counts as unpaid" not in again.out and listed("payments") == ["bob,0.99"]
