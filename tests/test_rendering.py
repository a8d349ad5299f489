"""The renderer, videos, Gymnasium's render modes and manual flight."""

import os
import re
import shutil
import subprocess
import time

import gymnasium
import imageio_ffmpeg
import numpy as np
import pytest
from helpers import command_line, state_of, to_table
from PIL import Image

import lowgate
from lowgate.scenarios.loading import load_scenario
from lowgate.views import video
from lowgate.views.render import lander
from lowgate.views.render.camera import Camera
from lowgate.views.render.renderer import SIZE, Renderer


def shows(pixels, colour):
    return int((pixels == colour).all(-1).sum())


@pytest.mark.parametrize("position", [(-770, 165, 15), (-300, 60, 0), (-40, 30, -5), (3, 3.4, 2)])
def test_the_camera_keeps_the_lander_large_and_the_target_in_view(position):
    camera, position = (
        Camera.following(load_scenario("6dof"), np.array(position), SIZE),
        np.array(position),
    )
    lander, roof, target = camera.project(
        np.array([position, position + np.array([0, 5, 0]), [0, 0, 0]])
    )
    assert lander == pytest.approx(np.array(SIZE) / 2)
    assert lander[1] - roof[1] > 50
    assert ((target > 0) & (target < SIZE)).all()
    assert np.linalg.det(camera.axes) == pytest.approx(1)  # no mirror image


@pytest.mark.parametrize(
    ("command", "fuel", "flame", "puffs"),
    [
        ([0, 0, 0, 0], 99, False, False),
        ([1, 0, 0, 0], 99, True, False),
        ([1, 0, 0, -1], 5, False, True),
    ],
)
def test_plumes_show_what_really_fires(command, fuel, flame, puffs):
    renderer = Renderer(load_scenario("6dof"))
    renderer.draw(to_table(state_of((-100, 50, 0), fuel=fuel))[0], np.array(command), 0)
    found = [shows(renderer.pixels(), colour) > 50 for colour in (lander.FLAME, lander.PUFF)]
    assert found == [flame, puffs]


def test_a_replay_lasts_as_long_as_its_flight(cli, tmp_path):
    seconds = lowgate.evaluate("3dof-v1", episodes=1, seed=3).flight_time_mean + 1.5
    for name in ("a.MP4", "-b: c.gif"):
        assert cli("replay", "3dof-v1", "--seed", 3, f"--output={name}")[0] == 0
    assert imageio_ffmpeg.count_frames_and_secs(tmp_path / "a.MP4")[0] / 25 == pytest.approx(
        seconds, abs=0.1
    )
    with Image.open(tmp_path / "-b: c.gif") as film:
        assert film.n_frames / 10 == pytest.approx(seconds, abs=0.2)
    status, _, message = cli("replay", "3dof-v1", "-o", "a.avi")
    assert (status, ".mp4" in message) == (2, True)


def test_a_gymnasium_replay_is_the_episode_that_was_scored(tmp_path):
    lander = "gym:LunarLanderContinuous-v3"
    lowgate.evaluate(lander, episodes=3, records=tmp_path / "a.csv")
    steps = int((tmp_path / "a.csv").read_text().split(",")[-1])
    film = lowgate.replay(lander, tmp_path / "a.mp4", flight=2)
    assert imageio_ffmpeg.count_frames_and_secs(film)[0] == steps + 1


def test_a_failed_encoding_keeps_the_old_file(tmp_path, monkeypatch):
    (path := tmp_path / "a.mp4").write_text("mine")
    monkeypatch.setitem(video.ENCODINGS, ".mp4", "-c:v no-such-codec")
    with pytest.raises(OSError, match="no-such-codec"):
        video.write_video(path, [np.zeros((400, 400, 3), np.uint8)] * 9, 10)
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("a.mp4", "mine")]


def test_gymnasium_render_modes():
    env = gymnasium.make("lowgate/Lander3DofV3-v0", render_mode="rgb_array")
    env.reset(seed=0)
    idle = env.render()
    env.step([1, 1, 1])
    assert (idle.shape, shows(idle, lander.FLAME)) == ((448, 800, 3), 0)
    assert shows(env.render(), lander.FLAME) > 50
    envs = gymnasium.make_vec("lowgate/Lander6Dof-v0", 2, render_mode="rgb_array")
    envs.reset(seed=0)
    assert (np.subtract(*envs.render()) != 0).any()


def test_fly_without_a_display_says_so(cli):
    status, _, message = cli("fly", "3dof-v1")
    assert (status, "display" in message) == (2, True)


@pytest.fixture
def display():
    if not (shutil.which("Xvfb") and shutil.which("xdotool")):
        pytest.skip("needs Xvfb and xdotool")
    command = ["Xvfb", "-displayfd", "1", "-screen", "0", "1000x600x24", "-nolisten", "tcp"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        yield os.environ | {
            "DISPLAY": f":{server.stdout.readline().strip()}",
            "SDL_VIDEODRIVER": "x11",
        }
        server.terminate()


@pytest.mark.slow
def test_flying_with_real_keys_and_handing_over(display):
    def xdotool(*words):
        return subprocess.run(
            ["xdotool", *words], env=display, capture_output=True, text=True
        ).stdout

    changes = ["--set", "start.position={x: -3, y: 5, z: 0}", "--set", "start.velocity={}"]
    changes += ["--set", "vehicle.main_engine.thrust=32000"]  # its own can barely hover
    command = command_line("fly", "3dof-v3", *changes)
    with subprocess.Popen(command, env=display, stdout=subprocess.PIPE, text=True) as game:
        try:
            deadline = time.monotonic() + 60
            while "960x540" not in xdotool("getwindowfocus", "-f", "getwindowgeometry"):
                assert time.monotonic() < deadline
                time.sleep(0.2)
            xdotool("keydown", "Left")  # and so nothing holds the lander up
            crashed = game.stdout.readline()
            xdotool("keyup", "Left", "key", "r")
            time.sleep(0.5)
            xdotool("key", "p")
            landed = game.stdout.readline()
            xdotool("key", "Escape")
            assert game.wait(60) == 0
        finally:
            game.kill()
    pattern = r"Flight (\d): (\w+) after (\S+) s \((\S+) s by the pilot\), on (\S+) kg"
    _, outcome, seconds, piloted, fuel = re.match(pattern, crashed).groups()
    assert (outcome, piloted, float(seconds)) == (
        "ground_crash",
        "0.0",
        pytest.approx(2.2, abs=0.1),
    )
    assert int(fuel) == pytest.approx(50 * 2.2, abs=6)
    number, outcome, seconds, piloted, _ = re.match(pattern, landed).groups()
    assert (number, outcome, piloted) == ("1", "touchdown", seconds)
