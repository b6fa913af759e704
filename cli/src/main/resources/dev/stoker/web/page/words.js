// The server words its errors for the command line. The page has fields in place of flags.

const FIELDS = { "--for": "“For”", "-g": "“How many”", "--gpus": "“Which”", "--metric": "the metric", "--sort": "the column" };

/** Quotes hold the user's own text, and backticks a whole command that the user can type. */
const QUOTE_OR_FLAG = /`[^`]*`|(?<!\w)'[^']*'|(?<![\w-])(--[a-z][a-z-]*|-g)(?![\w-])/g;

const flagsIn = (text) => [...text.matchAll(QUOTE_OR_FLAG)].map((match) => match[1]).filter(Boolean);

/** Names the page's field for a flag, and drops advice to use a flag that has none. */
export function inPageWords(message) {
  const [cause, ...advice] = message.split(/(?=; |, or use --|\n)/);
  // The page has no way to run on the CPU, which is what -g 0 asks for.
  const usable = (text) => !/-g 0\b/.test(text) && flagsIn(text).every((flag) => FIELDS[flag]);
  return [cause, ...advice.filter(usable)].join("").replace(QUOTE_OR_FLAG, (match, flag) => FIELDS[flag] ?? match);
}
