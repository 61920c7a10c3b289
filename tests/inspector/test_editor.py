"""The level editor in a real browser."""

import re
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

import coinrun
from tests.inspector.browsing import HOSTILE, SAWS, add_delay, drag, place_of, press, serving, shoot, type_level

pytestmark = pytest.mark.slow


@pytest.fixture
def editor(page, without_agent):
    add_delay(page)
    page.goto(without_agent)
    expect(page.locator("#winnable")).to_contain_text("wins")
    return page


def begin_with(page, text):
    type_level(page, text)
    expect(page.locator("#width")).to_have_value(str(len(text.split()[-1])))


def expect_rows(page, *rows):
    expect(page.locator("#text")).to_have_value(re.compile(re.escape("\n" + "\n".join(rows) + "\n") + "$"))


def select_during_a_stroke(editor, text, selection):
    """Returns a list with the stroke's request, which is held back."""
    held = []
    begin_with(editor, text)
    editor.route("**/level/edit", lambda route: held.append(route))
    with editor.expect_request("**/level/edit"):
        drag(editor, [4, 2])
    editor.focus("#text")
    editor.locator("#text").evaluate("(box, selection) => box.setSelectionRange(...selection)", selection)
    return held


def downloaded(page):
    with page.expect_download() as download:
        page.click("#download")
    return download.value.suggested_filename, download.value.path().read_text()


def test_an_edit_changes_the_agents_tries_and_the_solvers_verdict(page, with_agents):
    page.goto(f"{with_agents}#episode?key=3")
    expect(page.locator("#step")).to_contain_text("step 0")
    page.click("#edit-this")
    expect(page.locator("#share")).to_contain_text("of 12 tries")
    shoot(page, "what-if")
    begin_with(page, SAWS)
    expect(page.locator("#winnable")).to_contain_text("The solver gave up")
    expect(page.locator("#share")).to_have_text("The agent solves 0 of 12 tries")
    press(page, "Erase")
    drag(page, [4, 1], [19, 1])
    expect(page.locator("#share")).to_have_text("The agent solves 12 of 12 tries")
    expect(page.locator("#board .path")).to_have_count(12)
    page.locator("#tries button").first.click()
    expect(page.locator(".player h2").first).to_contain_text("a try on level saws")
    page.go_back()
    expect_rows(page, "P" + "." * 20 + "$")
    page.select_option("#game-type", "maze")
    expect(page.locator("#share")).to_have_text("The agent plays only the standard game")


def test_the_solver_tells_no_way_from_giving_up(editor):
    begin_with(editor, "....###\nP...#$#")
    expect(editor.locator("#winnable")).to_contain_text("There is no way to win")
    type_level(editor, coinrun.generate_level("platform", 85).to_text())
    expect(editor.locator("#winnable")).to_have_text(f"The solver wins in {len(coinrun.solve('platform', 85))} steps.")


def test_a_time_limit_is_obeyed_and_shown_in_every_game(page):
    with serving("--time-limit", 9) as address:
        page.goto(address)
        for game in ("standard", "platform"):
            type_level(page, f"game: {game}\nP.........$")
            expect(page.locator("#game-type")).to_have_value(game)
            expect(page.locator("#winnable")).to_have_text("There is no way to win within the time limit.")
            expect(page.locator("#time-limit")).to_have_text("The time limit is 9 steps.")


@pytest.mark.parametrize(
    ("place", "typed", "lines"),
    [
        ("name: a", "bc", ["name: abc", "...#....", "P......$"]),
        ("P......$", "..", ["name: a", "...#....", "P......$.."]),
        (None, "P.$", ["P.$"]),
    ],
)
def test_what_is_typed_while_a_stroke_is_on_its_way_is_kept(editor, place, typed, lines):
    text = "name: a\nP......$"
    selection = [text.index(place) + len(place)] * 2 if place else [0, len(text)]
    held = select_during_a_stroke(editor, text, selection)
    editor.keyboard.type(typed[0])
    held[0].continue_()
    editor.keyboard.type(typed[1:], delay=400)  # the answer comes among these
    expect(editor.locator("#width")).to_have_value(str(len(lines[-1])))
    assert [line for line in editor.input_value("#text").splitlines() if line][-len(lines) :] == lines
    editor.click("#undo")
    expect_rows(editor, "...#....", "P......$")


def test_a_level_pasted_as_the_first_one_arrives_replaces_it(page, without_agent):
    held = []
    page.route("**/level/open", lambda route: route.continue_() if held else held.append(route))
    with page.expect_request("**/level/open"):
        page.goto(without_agent)
    page.click("#text")
    held[0].continue_()
    expect(page.locator("#width")).to_have_value("24")
    page.keyboard.insert_text("P..$")
    assert page.input_value("#text") == "P..$"


@pytest.mark.parametrize(("selected", "left"), [("name: a\nP......$", "^x$"), ("a\nP..", r"name: x\.{4}\$\n$")])
def test_what_is_selected_while_a_stroke_is_on_its_way_stays_selected(editor, selected, left):
    text = "name: a\nP......$"
    selection = [text.index(selected), text.index(selected) + len(selected)]
    held = select_during_a_stroke(editor, text, selection)
    held[0].continue_()
    expect_rows(editor, "...#....", "P......$")
    editor.keyboard.type("x")
    assert re.search(left, editor.input_value("#text"))


@pytest.mark.parametrize("change", [lambda page: page.click("#new"), lambda page: drag(page, [2, 1])])
def test_a_level_pasted_over_all_the_text_is_not_merged_with_an_answer(editor, change):
    held = []
    begin_with(editor, "P...S...$")
    editor.route(re.compile("level/(open|edit)"), lambda route: route.continue_() if held else held.append(route))
    with editor.expect_request(re.compile("level/(open|edit)")):
        change(editor)
    editor.fill("#text", "P...S...$..")
    held[0].continue_()
    expect(editor.locator("#width")).to_have_value("11")
    assert editor.input_value("#text") == "P...S...$.."


def test_a_quick_stroke_is_a_line_that_skips_what_it_may_not_paint_and_the_map_holds_still(editor):
    begin_with(editor, "..P...$...")
    place, top = place_of(editor, [5, 1]), int(editor.input_value("#height"))
    drag(editor, [1, 1], [9, 1])
    expect_rows(editor, "##P###$##.")
    expect(editor.locator("#board .error")).to_have_count(2)
    expect(editor.locator("#problem")).to_contain_text("Skipped")
    shoot(editor, "skipped")
    drag(editor, [1, top])
    drag(editor, [2, top])  # before the first is answered
    expect_rows(editor, "##........", *["." * 10] * (top - 2), "##P###$##.")
    assert place_of(editor, [5, 1]) == place


def test_a_platform_coin_is_moved_by_dragging_and_removed_by_erasing(editor):
    begin_with(editor, "game: platform\nP.$.#.$.")
    drag(editor, [3, 1], [5, 1])
    expect(editor.locator("#problem")).to_contain_text("the coin needs an empty cell")
    drag(editor, [3, 1], [4, 1])
    expect_rows(editor, "P..$#.$.")
    press(editor, "Erase")
    drag(editor, [7, 1])
    expect_rows(editor, "P..$#...")


def test_a_mistake_stays_and_is_marked_until_it_is_mended_or_given_up(editor):
    begin_with(editor, "P.....$")
    type_level(editor, "P..x..$")
    for again in (lambda: drag(editor, [2, 1]), editor.reload):
        again()
        expect(editor.locator("#mistake")).to_contain_text("line 1, column 4")
        expect(editor.locator("#board .error")).to_have_attribute("x", "4")
        assert downloaded(editor)[1] == editor.input_value("#text") == "P..x..$"
    shoot(editor, "mistake")
    press(editor, "Give up this text")
    expect_rows(editor, "P.....$")
    expect(editor.locator("#mistake")).to_be_hidden()
    editor.click("#undo")
    press(editor, "Go to it")
    editor.keyboard.type("S")
    expect(editor.locator("#mistake")).to_be_hidden()
    assert editor.input_value("#text") == "P..S..$"


def test_a_file_is_opened_edited_and_saved_under_its_name_and_reload_keeps_undo_and_redo(editor, tmp_path):
    (tmp_path / "mine.level").write_bytes(f"\ufeffname: {HOSTILE}\r\nP.......$\r\n".encode())
    editor.set_input_files("#file", tmp_path / "mine.level")
    expect(editor.locator("#width")).to_have_value("9")
    drag(editor, [9, 1], [6, 1], [4, 1])
    editor.get_by_label("Background").focus()
    editor.get_by_label("Background").select_option("5")
    expect(editor.locator("#text")).to_have_value(re.compile("looks: 0, 0, 5"))
    name, text = downloaded(editor)
    level = coinrun.Level.from_text(text)
    assert (name, level.name, level.coins, level.looks) == ("mine.level", HOSTILE, [(4, 1)], (0, 0, 5))
    editor.get_by_label("Background").focus()
    editor.keyboard.press("Control+z")
    expect(editor.get_by_label("Background")).to_have_value("0")
    editor.reload()
    editor.click("#undo")
    expect_rows(editor, "P.......$")
    editor.click("#redo")
    editor.click("#redo")
    expect(editor.locator("#text")).to_have_value(text)
    editor.fill("#text", "P.$")
    assert downloaded(editor) == ("mine.level", "P.$")


def test_a_new_level_has_a_game_a_size_a_key_and_visible_fences(editor):
    editor.select_option("#game-type", "procgen")
    press(editor, "Fence")
    drag(editor, [5, 1])
    expect(editor.locator("#board .fence")).to_have_count(1)
    expect(editor.locator("#key")).to_contain_text("|fence")
    for side, size in (("#width", "26"), ("#height", "9")):
        editor.fill(side, size)
        editor.locator(side).blur()
    expect(editor.locator("#board svg")).to_have_attribute("viewBox", "0 0 28 11")
    expect_rows(editor, "P...|" + "." * 18 + "$..")
    shoot(editor, "new")
    editor.fill("#width", "5")
    editor.keyboard.press("Enter")
    expect(editor.locator("#problem")).to_contain_text("a coin would be outside the room")
    expect(editor.locator("#width")).to_have_value("26")
    editor.click("#new")
    expect_rows(editor, "P" + "." * 22 + "$")


def test_the_level_can_be_played_in_a_narrow_window(editor):
    editor.set_viewport_size({"width": 900, "height": 900})
    begin_with(editor, "P..$")
    editor.click("#play-it")
    expect(editor.locator("#game-frame[src]")).to_be_visible()
    editor.keyboard.down("ArrowRight")
    expect(editor.locator("#game-note")).to_contain_text("solved after")
    frame, card = (editor.locator(each).bounding_box() for each in ("#game-frame", ".stage"))
    assert card["x"] < frame["x"] and frame["x"] + frame["width"] < card["x"] + card["width"] <= 900
    shoot(editor, "playing")


def test_download_does_not_wait_for_a_server_that_never_answers(editor):
    begin_with(editor, "P..$")
    editor.route("**/level/edit", lambda route: None)
    drag(editor, [2, 1])
    assert downloaded(editor)[1] == "P..$"


def test_the_level_outlasts_the_server_and_the_page_says_how_to_get_it_back(page):
    with serving() as old:
        page.goto(old)
        begin_with(page, "P..$")
        expect(page.locator("#winnable")).to_contain_text("wins")
        expect(page.locator("#winnable")).to_have_css("opacity", "1")
    port = urlsplit(old).port
    page.fill("#text", "P.S.$")
    expect(page.locator("#problem")).to_contain_text(f"again with --port {port}, and")
    expect(page.locator("#winnable")).to_have_css("opacity", "0.35")
    assert downloaded(page)[1] == "P.S.$"
    shoot(page, "server-gone")
    with serving("--port", port) as new:
        drag(page, [2, 1])
        expect(page.locator("#problem")).to_contain_text("another has its port")
        page.reload()
        expect(page.get_by_role("heading")).to_have_text("This address is old or incomplete")
        shoot(page, "old-address")
        page.goto(new)
        expect(page.locator("#text")).to_have_value("P.S.$")
