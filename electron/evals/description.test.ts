import { expect, test } from 'vitest';
import { replaceDescription, extractDescription } from './description.ts';

test.each([
  ['---\nname: a\n---\nBody', '---\nname: a\ndescription: New.\n---\nBody'],
  ['---\r\nname: a\r\n---\r\nBody', '---\r\nname: a\r\ndescription: New.\r\n---\r\nBody'],
  ['---\nmetadata:\n  by: me\n---\n', '---\nmetadata:\n  by: me\ndescription: New.\n---\n'],
  ['---\n  name: a\n---\n', '---\n  name: a\n  description: New.\n---\n'],
  ['---\n---\nBody', '---\ndescription: New.\n---\nBody'],
  ['# Body', '---\ndescription: New.\n---\n# Body'],
  ['---\ndescription:\n---\n', '---\ndescription: New.\n---\n'],
  ['---\ndescription:\n  Old, and\n  wrapped.\nname: a\n---\n', '---\ndescription: New.\nname: a\n---\n'],
  ['---\ndescription: One\ndescription: Two\n---\n', '---\ndescription: One\ndescription: New.\n---\n'],
])('a description is set in %j', (text, expected) => {
  expect(replaceDescription(text, 'New.')).toBe(expected);
});

const CURRENT_DESCRIPTION = 'Writes invoices.';
const EXPECTED_DESCRIPTION = 'Writes invoices. Use when a payment is overdue.';

test.each([
  EXPECTED_DESCRIPTION,
  `"${EXPECTED_DESCRIPTION}"`,
  `<think>Maybe <description>No.</description></think>Done: <description>\n${EXPECTED_DESCRIPTION}\n</description> Bye.`,
  `Sure! Here is a better description:\n\n\`\`\`\n${EXPECTED_DESCRIPTION}\n\`\`\`\n\nLet me know if it helps.`,
  `Sure! Here is the description: \`\`\`${EXPECTED_DESCRIPTION}\`\`\``,
  `Before:\r\n~~~text\r\n${CURRENT_DESCRIPTION}\r\n~~~\r\nAfter:\r\n~~~text\r\n${EXPECTED_DESCRIPTION}\r\n~~~`,
  `\`\`\`yaml\n---\nname: bills\ndescription: "${EXPECTED_DESCRIPTION}"\n---\n\`\`\``,
  `\`\`\`json\n{\n  "description": "${EXPECTED_DESCRIPTION}"\n}\n\`\`\``,
  `description: >-\n  ${EXPECTED_DESCRIPTION}`,
  `Sure! Here's the improved description: "${EXPECTED_DESCRIPTION}" Let me know what you think.`,
  `Certainly!\n\nHere is the new description.\n\n${EXPECTED_DESCRIPTION}\n\nThis version adds:\n\n- payments`,
  `The old text missed payments.\n\n> ${EXPECTED_DESCRIPTION}\n\nIt is short.`,
  `Absolutely — here is a better one: ${EXPECTED_DESCRIPTION}`,
  `Alright, here is the description: "${EXPECTED_DESCRIPTION}"`,
  `Here you go!\n\n${EXPECTED_DESCRIPTION}\n\nThis makes it more specific.`,
  `Try this. \`\`\`text\n${EXPECTED_DESCRIPTION}\n\`\`\``,
  `## New description\n\n${EXPECTED_DESCRIPTION}`,
  `**Description:** ${EXPECTED_DESCRIPTION}`,
  `Voici la nouvelle description :\n${EXPECTED_DESCRIPTION}`,
  `好的，以下是新的描述：\n\n“${EXPECTED_DESCRIPTION}”\n\n希望对你有帮助！`,
])('extracts only the description from %j', (reply) => {
  expect(extractDescription(reply, CURRENT_DESCRIPTION)).toBe(EXPECTED_DESCRIPTION);
});

test.each([
  'Invoices: payment totals.',
  '"Bill" or "invoice"',
  'Renders diagrams. Use when the text has ```mermaid``` blocks.',
  'Renders diagrams. Use for a ```mermaid block.',
  'Runs `bill.py`. This skill is for payments.',
])('the plain description %j is unchanged', (reply) =>
  expect(extractDescription(reply, CURRENT_DESCRIPTION)).toBe(reply),
);

test.each([
  '',
  CURRENT_DESCRIPTION,
  'Sure! Here is the description:',
  '```\nOne.\n```\nor\n```\nTwo.\n```',
  'One.\n\nTwo.',
  'Sorry, I cannot help with that request.',
  '抱歉，我无法完成。',
])('%j has no single new description', (reply) =>
  expect(extractDescription(reply, CURRENT_DESCRIPTION)).toBeUndefined(),
);
