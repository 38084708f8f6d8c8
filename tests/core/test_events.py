from footlight import Event
from footlight.core.events import RowEvent


def test_a_tag_added_again_moves_to_the_end():
    event, calls = Event(), []
    for tag, word in ("a1", "b2", "a3"):
        event.add(lambda word=word: calls.append(word), tag)
    event()
    assert calls == ["2", "3"]


def test_changes_during_a_call():
    event, calls = Event(), []

    def first():
        event.remove("second")
        event.add(lambda: calls.append("late"), "late")

    event.add(first)
    event.add(lambda: calls.append("second"), "second")
    event()
    assert calls == []
    event.remove(first)
    event()
    assert calls == ["late"]


def test_an_error_goes_to_the_handler_and_the_rest_still_run():
    errors, calls = [], []
    event = Event(errors.append)
    event.add(lambda n: n / 0)
    event.add(calls.append)
    event(1)
    assert (calls, [type(error) for error in errors]) == ([1], [ZeroDivisionError])


def test_sending_a_row_follows_the_rules_of_calling():
    event, heard = RowEvent(), []
    event.send(0)

    def first(row):
        heard.append(("first", row))
        event.remove("first")
        event.remove("second")
        event.add(lambda row: heard.append(("added", row)))

    event.add(first, "first")
    event.add(lambda row: heard.append(("second", row)), "second")
    event.send(1)
    event.send(2)
    assert heard == [("first", 1), ("added", 2)]
