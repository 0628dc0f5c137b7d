"use strict";

function reveal(element) {
  for (let fold = element; fold; fold = fold.parentElement.closest("details")) fold.open = true;
}

const follow = (hash) => reveal(document.getElementById(hash.slice(1)));
addEventListener("click", (event) => {
  const link = event.target.closest("a");
  if (!link) return;
  if (filter.value) narrow((filter.value = ""));
  follow(link.hash);
});
follow(location.hash);

// Shows the folds and symbols that hold the text. A match in a fold's title keeps all of the fold.
const filter = document.getElementById("filter");
const folds = [...document.querySelectorAll("details")].map((fold) => [fold, fold.open]);
function narrow(text) {
  const has = (element) => `${element.textContent} ${element.title}`.toLowerCase().includes(text);
  const isUnderMatch = (element) => {
    const fold = element.parentElement.closest(".fold");
    return fold !== null && (has(fold.firstElementChild) || isUnderMatch(fold));
  };
  const kept = new Set(folds.map(([fold]) => fold).filter(isUnderMatch));
  for (const item of document.querySelectorAll("li")) {
    item.hidden = !has(item) && !kept.has(item.closest("details"));
  }
  for (const [fold, wasOpen] of folds) {
    fold.hidden = !has(fold) && !kept.has(fold) && !fold.querySelector("li:not([hidden])");
    fold.open = text ? !fold.hidden : wasOpen;
  }
}
filter.hidden = folds.length === 0;
filter.addEventListener("input", () => narrow(filter.value.trim().toLowerCase()));
