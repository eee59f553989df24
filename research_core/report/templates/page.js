// Tapping a citation opens its card with no script at all. This adds hover, and sets the card beside it.
let opener, pinned, closing;
const cardOf = (cite) => cite.popoverTargetElement;

function show(cite) {
  const card = cardOf(cite);
  opener = cite;
  card.togglePopover(true);
  const mark = cite.getBoundingClientRect();
  const { offsetWidth: width, offsetHeight: height } = card;
  const top = mark.bottom + height + 16 < innerHeight ? mark.bottom + 6 : mark.top - height - 6;
  const left = Math.min(mark.left - width / 2, document.documentElement.clientWidth - width - 12);
  card.style.setProperty("--place", `${Math.max(top, 8) + scrollY}px auto auto ${Math.max(left, 12)}px`);
  card.classList.add("placed");
}

document.addEventListener("click", (event) => {
  const cite = event.target.closest(".cite");
  if (!cite) return;
  event.preventDefault();
  clearTimeout(closing);
  if (pinned && cite === opener && cardOf(cite).matches(":popover-open")) return cardOf(cite).hidePopover();
  pinned = true;
  show(cite);
});

document.addEventListener("pointerover", (event) => {
  if (event.pointerType !== "mouse") return;
  clearTimeout(closing);
  const cite = event.target.closest(".cite");
  const open = document.querySelector(".card:popover-open");
  if (cite && !(open && cite === opener)) {
    pinned = false;
    show(cite);
  } else if (open && !cite && !pinned && !open.contains(event.target)) {
    closing = setTimeout(() => open.togglePopover(false), 250);
  }
});
