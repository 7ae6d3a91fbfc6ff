// The rule of the search box, which query/search.cc has too.

function lowerCase(text: string): string {
  return text.replace(/[A-Z]+/g, (letters) => letters.toLowerCase());
}

// The query matches any part of a text, in either case of ASCII letters. A * in the query stands
// for any characters.
export function matcher(query: string): (text: string) => boolean {
  const pieces = lowerCase(query).split('*');
  return (text) => {
    const lower = lowerCase(text);
    let at = 0;
    for (const piece of pieces) {
      at = lower.indexOf(piece, at);
      if (at < 0) return false;
      at += piece.length;
    }
    return true;
  };
}
