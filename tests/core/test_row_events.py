from footlight.core.events import RowEvent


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
