"""The list of episodes, and one episode, in a real browser."""

import re

import numpy as np
import pytest
from playwright.sync_api import expect

import coinrun
from coinrun import inspection
from coinrun.env.games import Games
from coinrun.inspector import shared
from coinrun.inspector.pictures import game_after
from tests import commands
from tests.inspector.browsing import HOSTILE, SAWS, add_delay, pixels, shoot

pytestmark = pytest.mark.slow
_MARK_AND_MAP = """map => {
    const [box, whole] = [map.querySelector(".end").getBBox(), map.viewBox.baseVal];
    const picture = map.querySelector("image").getAttribute("href");
    return [[box.x, box.y, box.width, box.height], [whole.width, whole.height], picture];
}"""


@pytest.fixture(scope="module")
def result():
    return coinrun.evaluate(coinrun.pretrained(), episodes=70, test_distribution="high", num_envs=20)


@pytest.fixture(scope="module")
def deaths(result):
    return [index for index, each in enumerate(result.per_episode) if each["ending"] in ("monster", "lava")]


def open_list(page, address):
    page.goto(address)
    expect(page.locator("#solved")).to_contain_text("solved")


def test_episodes_are_those_of_the_evaluation_and_can_be_filtered_and_sorted(page, with_agents, result):
    open_list(page, with_agents)
    expect(page.locator("#solved")).to_have_text(f"{result.solved:.1%} solved")
    expect(page.locator("#cards .path")).to_have_count(30)
    page.get_by_role("button", name="Out of time 0").click()
    expect(page.locator("#empty")).to_have_text("No episode is of this kind.")
    page.get_by_role("button", name="Failed").click()
    failed = [f"#{index}" for index, each in enumerate(result.per_episode) if each["ending"] != "coin"]
    expect(page.locator("#cards b")).to_have_text(failed)
    page.get_by_role("button", name="All 70").click()
    page.select_option("#order", "fall")
    expect(page.locator("#cards .path")).to_have_count(30)
    expect(page.locator("#cards .end")).to_have_count(len(failed))
    shoot(page, "episodes")
    falls = list(map(float, re.findall(r"fell ([0-9.]+)", page.inner_text("#cards"))))
    assert falls == sorted(falls, reverse=True) and falls[0] > 1


def test_the_rescue_is_pythons_and_plays_beside_the_agent_on_one_scale(page, with_agents, result, deaths):
    index = deaths[1]
    step, actions = result.replay(index).rescue()
    add_delay(page)
    page.goto(f"{with_agents}#episode?key={index}")
    expect(page.locator(".player h2")).to_contain_text(["standard", "standard-symbolic"])
    first, second = page.locator(".player").all()
    first.get_by_role("button", name=f"Last chance to win: step {step}", exact=True).click()
    expect(page.locator("#step")).to_contain_text(f"step {step} of")
    expect(first.locator(".rescue-path")).to_have_count(1)
    did, rescue = first.locator(".picture img"), first.locator(".rescue img")
    assert did.get_attribute("src") == rescue.get_attribute("src")

    page.focus("#target")
    page.select_option("#target", "action")
    for _ in range(7):
        page.keyboard.press("ArrowRight")
    expect(page.locator("#step")).to_contain_text(f"step {step + 7} of")
    assert did.get_attribute("src") != rescue.get_attribute("src")
    assert page.input_value("#target") == "action"
    assert first.locator(".values span").all_inner_texts() == second.locator(".values span").all_inner_texts() != []
    expect(second.locator(".colour-key")).to_contain_text("player")
    shoot(page, "two-agents")
    page.keyboard.press("End")
    expect(first.locator(".rescue figcaption")).to_have_text(f"The rescue won at step {step + len(actions)}")
    page.keyboard.press("Home")
    expect(page.locator("#step")).to_contain_text("step 0 of")
    page.keyboard.press("Space")
    expect(page.locator("#step")).to_contain_text(re.compile(r"step [1-9]"))


def test_nothing_is_shown_as_known_until_the_first_pictures_come(page, with_agents):
    held = []
    page.route("**/moment/**", lambda route: held.append(route))
    page.goto(f"{with_agents}#episode?key=1")
    expect(page.locator(".player[aria-busy=true]")).to_have_count(2)
    label = "figure => getComputedStyle(figure, '::before').content"
    assert "Loading" in page.locator(".picture").first.evaluate(label)
    assert {fill.bounding_box()["width"] for fill in page.locator(".fill").all()} == {0}
    shoot(page, "loading")
    for route in held:
        route.continue_()
    expect(page.locator(".seen img[src]")).to_have_count(2)
    assert "Loading" not in page.locator(".picture").first.evaluate(label)


def test_brackets_frame_the_killer_and_the_map_shows_it_there(page, with_agents, result):
    killed = [index for index, each in enumerate(result.per_episode) if each["ending"] == "monster"]
    assert len(killed) > 3
    for index in killed:
        episode = result.replay(index)
        options, level = episode._played_in
        games = Games(options.undrawn, 1)
        *_, (player, _), (_, monsters) = (
            (games.players()[0], games.monsters()[0]) for _ in games.replay(level, 0, episode.actions)
        )
        killer = min(monsters, key=lambda each: abs(each["x"] - player["x"]) + abs(each["y"] - player["y"]))
        page.goto(f"{with_agents}#episode?key={index}")
        expect(page.locator(".player h2").first).to_contain_text(f"#{index} on")
        box, (columns, rows), picture = page.locator(".map").first.evaluate(_MARK_AND_MAP)
        middle = box[0] + box[2] / 2, rows - box[1] - box[3] / 2
        assert middle == pytest.approx((player["x"] + 0.5, player["y"] + 0.5), abs=0.01)
        assert max(abs(middle[0] - killer["x"] - 0.5), abs(middle[1] - killer["y"] - 0.5)) + 0.5 < box[2] / 2

        shown = pixels(picture)
        cell = shown.shape[1] // columns
        at_start, at_death = (
            game_after(options, level, 0, episode.actions[:step]).render_maps(cell)[0][-rows * cell :, : columns * cell]
            for step in (0, -1)
        )
        moved = (at_start != at_death).any(axis=-1)
        assert np.abs(shown - at_death)[moved].mean() < np.abs(shown - at_start)[moved].mean()


def test_numbers_and_pictures_are_always_of_one_step(page, with_agents):
    add_delay(page)
    page.goto(f"{with_agents}#episode?key=1&step=10")
    expect(page.locator("#step")).to_contain_text("step 10 of")
    page.evaluate("""() => {
        window.shown = [];
        const html = (selector) => document.querySelector(selector)?.outerHTML;
        const note = () => shown.push([html("#step"), html(".picture img")]);
        new MutationObserver(note).observe(document.body, {subtree: true, attributes: true, childList: true});
    }""")
    for _ in range(4):
        page.keyboard.press("ArrowRight")
    expect(page.locator("#step")).to_contain_text("step 14 of")
    steps, pictures = zip(*set(map(tuple, page.evaluate("shown"))), strict=True)
    assert len(steps) == len(set(steps)) == len(set(pictures)) > 1

    page.click("#to-episodes")
    for key in (2, 1, 2, 1):  # each is left before its pictures come
        page.locator("#cards button").nth(key).click()
        page.go_back()
    page.go_forward()
    expect(page.locator(".player h2").first).to_contain_text("#1 on")
    expect(page.locator(".seen img[src]")).to_have_count(2)


def test_back_forward_and_reload_keep_the_filter_the_sort_the_place_and_the_step(page, with_agents):
    add_delay(page)
    open_list(page, with_agents)
    page.get_by_role("button", name="Solved").first.click()
    page.select_option("#order", "fall")
    page.click("#more")
    card = page.locator("#cards button").nth(40)
    card.scroll_into_view_if_needed()
    listed, place = page.locator("#cards b").all_inner_texts(), card.bounding_box()
    card.click()
    expect(page.locator("#step")).to_contain_text("step 0 of")
    page.keyboard.press("Shift+ArrowRight")
    expect(page).to_have_url(re.compile("step=10"))
    page.reload()
    expect(page.locator("#step")).to_contain_text("step 10 of")
    for move in (page.go_back, page.reload):
        move()
        expect(page.locator("#cards b")).to_have_text(listed)
        assert (card.bounding_box(), page.input_value("#order")) == (place, "fall")
    page.go_forward()
    expect(page.locator(".player h2").first).to_contain_text(f"{listed[40]} on")
    page.goto(f"{with_agents}#episode?key=999")
    expect(page.locator("#players")).to_contain_text("no such episode")


def test_no_click_and_no_focus_is_lost_while_the_list_fills(page, with_agents):
    open_list(page, with_agents)
    whole = page.request.get(f"{with_agents}summary/0").json()
    last_first = sorted(whole["cards"], key=lambda card: -int(card["key"]))

    def two_more(route):
        known = int(route.request.url.rsplit("/", 1)[1])
        route.fulfill(json=whole | {"score": {}, "cards": last_first[known : known + 2]})

    def slow_click(element):
        element.hover()
        page.mouse.down()
        page.wait_for_timeout(700)  # long enough for more episodes to arrive
        page.mouse.up()

    page.route("**/summary/*", two_more)
    page.reload()
    solved = page.get_by_role("button", name="Solved").first
    slow_click(solved)
    expect(solved).to_have_attribute("aria-pressed", "true")
    expect(page.locator("#interval")).not_to_have_text(page.inner_text("#interval"))
    expect(solved).to_be_focused()
    page.locator("#cards button").first.hover()
    name = page.locator("#cards b").first.inner_text()
    expect(page.locator("#interval")).not_to_have_text(page.inner_text("#interval"))
    slow_click(page.locator("#cards button").first)
    expect(page.locator("#to-episode")).to_have_attribute("aria-pressed", "true")
    assert page.url.endswith(f"key={name[1:]}")
    page.unroute_all(behavior="ignoreErrors")


def test_a_saved_page_says_what_it_holds_and_plays_the_rescue_offline(
    page, tmp_path, result, deaths, monkeypatch, capsys
):
    step, actions = result.replay(deaths[0]).rescue()
    monkeypatch.setattr(shared, "MOST_STEPS", result.per_episode[deaths[0]]["length"])
    file = tmp_path / "a.html"
    inspection.main(["--pretrained", "--test-eval", "--episodes", "70", "--only", "failed", "--out", str(file)])
    holds = f"1 of the {70 - result.endings['coin']} failures, among 70 episodes that were played, as a page has room"
    assert holds in capsys.readouterr().out
    assert str(commands.ROOT) not in file.read_text()
    page.context.set_offline(True)
    page.goto(file.as_uri())
    expect(page.locator("#holds")).to_contain_text(holds)
    expect(page.get_by_role("button", name=f"Solved 0 of {result.endings['coin']}")).to_be_visible()
    expect(page.locator("#to-editor")).to_be_hidden()
    shoot(page, "saved")
    page.click("#cards button")
    page.get_by_role("button", name="Last chance").click()
    page.keyboard.press("ArrowRight")
    expect(page.locator("#step")).to_contain_text(f"step {step + 1} of")
    expect(page.locator(".rescue img[src]")).to_be_visible()
    shoot(page, "one-agent")
    page.keyboard.press("End")
    expect(page.locator(".rescue figcaption")).to_have_text(f"The rescue won at step {step + len(actions)}")


def test_only_is_refused_beside_named_episodes(tmp_path):
    with pytest.raises(coinrun.SettingsError, match="--only and --episode both choose"):
        inspection.main(["--pretrained", "--only", "failed", "--episode", "0", "14", "--out", f"{tmp_path}/a.html"])


def test_an_episode_that_is_too_long_is_saved_in_part_and_names_stay_text(page, tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(shared, "MOST_STEPS", 3)
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.level").write_text(SAWS.replace("saws", HOSTILE))
    inspection.main(["--pretrained", "--levels", "a.level", "--episodes", "3", "--time-limit", "5", "--out", "a.html"])
    assert "1 of the 3 episodes that were played, with pictures up to step 3" in capsys.readouterr().out
    page.goto((tmp_path / "a.html").as_uri())
    page.click("#cards button")
    expect(page.locator(".player h2")).to_contain_text(HOSTILE)
    page.keyboard.press("End")
    expect(page.locator("#step")).to_have_text("step 5 of 5")
    expect(page.locator(".picture img[src]")).to_have_count(0)
