import pytest

from labelog.client.tui.keys import Key, KeyGuard

PAINT = 0.02


def answers_standing(presses):
    """How many cards these (key, time) pairs leave answered, if each answer brings a new card."""
    guard, painted_at, standing = KeyGuard(), -1.0, 0
    for name, time in presses:
        guard.see(Key(name, name, time))
        if guard.answered_by_accident():
            standing -= 1
        elif name in ("enter", "1", "2") and guard.claim() and guard.came_after(painted_at):
            guard.note_answer()
            standing, painted_at = standing + 1, time + PAINT
    return standing


@pytest.mark.parametrize("delay", [0.03, 0.25, 0.5, 0.66])
@pytest.mark.parametrize("repeat", [0.015, 0.033, 0.083])
def test_a_held_key_answers_one_card(delay, repeat):
    repeats = [("enter", delay + n * repeat) for n in range(100)]
    assert answers_standing([("enter", 0), *repeats]) == 1


@pytest.mark.parametrize("keys", [["enter"], ["1", "2"], ["1", "1", "enter"]])
def test_eight_deliberate_keys_a_second_all_count(keys):
    assert answers_standing([(keys[n % len(keys)], n / 8) for n in range(40)]) == 40


def test_a_slow_paste_answers_one_card_at_most():
    pasted = ["1", "a", "enter", "2"] * 200
    assert answers_standing([(name, n * 0.004) for n, name in enumerate(pasted)]) == 1


def test_two_keys_hit_together_answer_one_card():
    assert answers_standing([("1", 0), ("2", 0.03)]) == 1


def test_keys_that_a_slow_line_delivers_in_a_clump_take_no_answer_back():
    clump = [("1", 0.5 + n * 0.0001) for n in range(4)]
    assert answers_standing([("1", 0), *clump]) == 2
