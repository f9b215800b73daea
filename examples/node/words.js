// Usage: words.js SOURCE RESULT
// Counts the words in a file or a directory, and saves the commonest as JSON.
const fs = require("fs/promises");
const path = require("path");

async function main(source, result) {
  const names = (await fs.stat(source)).isDirectory() ? await fs.readdir(source) : [""];
  const texts = await Promise.all(names.map((name) => fs.readFile(path.join(source, name), "utf8")));
  const counts = new Map();
  for (const word of texts.join(" ").trim().split(/\s+/)) {
    counts.set(word, (counts.get(word) ?? 0) + 1);
  }
  const commonest = [...counts].sort((a, b) => b[1] - a[1]).slice(0, 3);

  await fs.mkdir(path.dirname(result), { recursive: true });
  const scratch = await fs.mkdtemp(result);
  const draft = path.join(scratch, "draft");
  await fs.writeFile(draft, JSON.stringify(Object.fromEntries(commonest)));
  await fs.copyFile(draft, `${draft}.copy`);
  await fs.rename(draft, result);
  await fs.rm(scratch, { recursive: true });
  console.log(await fs.readFile(result, "utf8"));
}

main(...process.argv.slice(2));
