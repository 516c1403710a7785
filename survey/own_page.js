// A study's own <input type="number"> drops digits such as ٣ as they are typed, so that the server
// never sees them. Here they are typed as 0 to 9 instead.
const isDigit = (code) => /\p{Nd}/u.test(String.fromCodePoint(code));

// Unicode lists each script's digits in a row, from zero to nine.
function asciiDigit(digit) {
  let before = 0;
  while (isDigit(digit.codePointAt(0) - before - 1)) before += 1;
  return before % 10;
}

form.addEventListener("beforeinput", (event) => {
  if (!event.target.matches("input[type=number]") || !event.data || !event.cancelable) return;
  const plain = event.data.replace(/\p{Nd}/gu, asciiDigit).replace(/[٫．]/g, ".");
  if (plain === event.data) return;
  event.preventDefault();
  document.execCommand("insertText", false, plain);
});
