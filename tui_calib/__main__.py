from tui_calib.cli.main import run

run()
