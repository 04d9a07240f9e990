"""If one of these fails, Textual has changed something private: mend tui/textual_internals.py or tui/launch.py."""

import asyncio

import pytest
from textual.app import App
from textual.drivers import linux_driver

from tui_calib.tui.textual_internals import is_idle


@pytest.mark.parametrize("name", ["_handle_exception", "_fatal_error", "_close_messages_no_wait"])
def test_the_methods_that_report_a_crash_exist(name):
    assert callable(getattr(App, name, None))


def test_what_a_crash_sets_and_the_drivers_decoder_exist():
    assert {"_exit_renderables", "_exception", "_return_code"} <= vars(App()).keys()
    assert "getincrementaldecoder" in vars(linux_driver)


async def test_a_pump_is_idle_only_outside_its_handlers():
    app, entered, leave = App(), asyncio.Event(), asyncio.Event()

    async def handler():
        entered.set()
        await leave.wait()

    async with app.run_test() as pilot:
        app.call_later(handler)
        await entered.wait()
        inside = is_idle(app)
        leave.set()
        await pilot.pause()
        assert (inside, is_idle(app)) == (False, True)
