"""A window that shows frames in real time."""

import pygame

from lowgate.errors import InputError


class Window:
    def __init__(self, size: tuple[int, int], frames_a_second: float) -> None:
        try:
            pygame.display.init()
        except pygame.error as error:
            raise InputError(f"cannot open a window ({error}); `replay` needs no display") from None
        self._screen = pygame.display.set_mode(size)
        pygame.display.set_caption("lowgate")
        self._clock, self._rate = pygame.time.Clock(), frames_a_second

    @property
    def is_visible(self) -> bool:
        """With no display, SDL silently draws into memory instead."""
        return pygame.display.get_driver() not in ("offscreen", "dummy")

    def show(self, frame: pygame.Surface) -> list[pygame.event.Event]:
        """Wait for the frame's turn, and return what the user has done since the last one."""
        self._screen.blit(frame, (0, 0))
        pygame.display.flip()
        self._clock.tick(self._rate)
        return pygame.event.get()

    def close(self) -> None:
        pygame.display.quit()
