/** A suite that needs more of the machine than programs. Given a reason why it cannot run, it is skipped. */
export function describeUnless(reason: string | undefined, title: string, suite: () => void): void {
  if (!reason) return describe(title, suite);
  process.stderr.write(`Skipping "${title}": ${reason}\n`);
  test.skip(`${title} (${reason})`, () => {});
}
