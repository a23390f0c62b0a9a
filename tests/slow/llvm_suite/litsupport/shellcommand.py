"""A command of plain words, perhaps with its standard output redirected."""

import shlex


class Command:
    def __init__(self, words, stdout):
        self.executable, *self.arguments = words
        self.stdout = stdout

    def wrap(self, executable, arguments):
        self.executable, self.arguments = executable, [*arguments, self.executable, *self.arguments]

    def toCommandline(self):
        redirection = f" > {self.stdout}" if self.stdout else ""
        return shlex.join([self.executable, *self.arguments]) + redirection


def parse(line):
    words, _, stdout = line.partition(" > ")
    return Command(shlex.split(words), stdout)
