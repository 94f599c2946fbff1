// The page reads in full without this script, which only colours code and shows one warp at a time.
"use strict";

const TOKENS = new RegExp(
  [
    /(\/\/.*|\/\*.*?(?:\*\/|$))/,
    /("(?:\\.|[^"\\])*"|\b\d[\w.]*)/,
    /(\b__\w+|\b(?:threadIdx|blockIdx|blockDim|gridDim)\b|<<<|>>>)/,
    /(^\s*#\s*\w+|\b(?:auto|bool|break|char|const|constexpr|continue|dim3|do|double|else|extern|float[24]?|for|if|int|long|namespace|return|size_t|sizeof|static|struct|template|typename|unsigned|using|void|while)\b)/,
  ]
    .map((part) => part.source)
    .join("|"),
  "g",
);
const TOKEN_CLASSES = ["comment", "literal", "builtin", "keyword"];

function colour(textNode) {
  const text = textNode.data;
  const pieces = [];
  let end = 0;
  for (const match of text.matchAll(TOKENS)) {
    const token = document.createElement("span");
    token.className = TOKEN_CLASSES[match.slice(1).findIndex((group) => group !== undefined)];
    token.textContent = match[0];
    pieces.push(text.slice(end, match.index), token);
    end = match.index + match[0].length;
  }
  textNode.replaceWith(...pieces, text.slice(end));
}

for (const code of document.querySelectorAll("code.cuda")) {
  [...code.childNodes].filter((node) => node.nodeType === Node.TEXT_NODE).forEach(colour);
}

const lines = [...document.querySelectorAll("tr[data-warp]")];

function choose(chosen) {
  for (const line of lines) {
    line.classList.toggle("chosen", line === chosen);
    document.getElementById(line.dataset.warp).hidden = line !== chosen;
  }
}

for (const line of lines) {
  line.addEventListener("click", () => choose(line));
  line.addEventListener("focus", () => choose(line));
}

const waste = (line) => Number(line.dataset.waste);
choose(lines.reduce((worst, line) => (waste(line) > waste(worst) ? line : worst), lines[0]));
