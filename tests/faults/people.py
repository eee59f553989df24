"""Someone who takes a request from mention to report, and never says anything twice.

A message that Footnote loses therefore leaves them waiting until their patience ends.
"""

import re

from tests.faults.deployment import USERS, until
from tests.faults.world import JOB_QUESTION
from tests.standins.interviewer import QUESTIONS

PURPOSE, REPLY = "To replace our old system", "The one from last spring"
REGION = QUESTIONS[1]["options"][0]


class Person:
    patience = 120

    def __init__(self, site, platform=None, private=False):
        number = len(site.people)
        site.people.append(self)
        self.platform = platform or site.platforms[number % 2]
        self.topic = f"vorn{number:04}"
        self.request = f"How well does {self.topic} work?"
        user = str(USERS[number]) if self.platform is site.telegram else f"U{USERS[number]}"
        self.chat = self.platform.chat(private=private, user=user)
        self.retries = 0
        self._read = 0

    async def research(self):
        await self.order()
        await self.answer()
        return await self.report()

    async def order(self, file=None):
        await self.chat.say(self.request, mention=not self.chat.private, file=file)
        await self.chat.say(PURPOSE, reply_to=await self.hears(QUESTIONS[0]["text"]))
        await self.chat.tap(REGION, on=await self.hears(QUESTIONS[1]["text"]))
        await self.chat.tap("Go", on=await self.hears(lambda message: "Go" in message.buttons))

    async def answer(self):
        await self.chat.say(REPLY, reply_to=await self.hears(JOB_QUESTION))

    async def report(self):
        return (await self.hears(lambda message: message.file)).file

    async def hears(self, wanted):
        """The next such message. When Footnote says that it needs another try, they give it one."""
        while True:
            await until(
                lambda: len(self.chat.messages) > self._read, self.patience, lambda: self._waits(wanted)
            )
            message = self.chat.messages[self._read]
            self._read += 1
            if wanted(message) if callable(wanted) else wanted in message.text:
                return message
            if "Try again" in message.buttons or "Resume" in message.buttons:
                await until(self.may_retry, self.patience)
                self.retries += 1
                assert self.retries < 10, self._waits(wanted)
                await self.chat.tap("Resume" if "Resume" in message.buttons else "Try again", on=message)

    def may_retry(self):
        return True

    def repeated_posts(self):
        """The first copies of what they were sent twice. A failure may rightly be told again."""
        first, repeated = {}, []
        for message in self.chat.messages:
            said = message.file or (message.edits or [message.text])[0]
            if said in first and not re.search("I couldn't|Paused:|Resuming", str(said)):
                repeated.append(first[said])
            first[said] = message
        return repeated

    def _waits(self, wanted):
        said = [
            f"  {each.user or 'bot'}: {each.file.name if each.file else each.text!r:.300}"
            for each in self.chat.history
        ]
        return "\n".join([f"{self.topic} in {self.chat.address.key} waits for {wanted!r} after:", *said])
