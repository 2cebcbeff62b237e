import { expect, test } from 'vitest';
import { decodeText } from './text.ts';

const text = '---\nname: 菜单 🍜\n---\n';
const utf16 = Buffer.from(`\uFEFF${text}`, 'utf16le');

test.each([
  ['UTF-8', Buffer.from(text)],
  ['UTF-8 with a BOM', Buffer.from(`\uFEFF${text}`)],
  ['UTF-16LE with a BOM', utf16],
  ['UTF-16BE with a BOM', Buffer.from(utf16).swap16()],
])('%s decodes to the same text, and so does any prefix', (_, bytes) => {
  expect(decodeText(bytes)).toBe(text);
  for (let length = 3; length < bytes.length; length++) {
    const prefix = decodeText(bytes.subarray(0, length), { partial: true });
    expect(prefix).toBe(text.slice(0, prefix.length));
  }
});

test('GBK is refused, with the encoding as the cause', () => {
  const gbk = Buffer.concat([Buffer.from('name: '), Buffer.from('b2cbb5a5', 'hex')]);
  expect(() => decodeText(gbk)).toThrow(/encoding is not UTF-8/);
});

test.each([
  ['a PNG', Buffer.from('89504e470d0a1a0a0000000d', 'hex')],
  ['valid UTF-8 with a NUL', Buffer.from('a\0b')],
])('%s is binary', (_, bytes) => {
  expect(() => decodeText(bytes)).toThrow(/binary/);
});

test.each([
  ['a PDF without a NUL', Buffer.from('%PDF-1.7\n%\xe2\xe3\xcf\xd3\n1 0 obj\n', 'latin1')],
  ['a PDF of ASCII only', Buffer.from('%PDF-1.4\n1 0 obj\n<< /Type /Catalog >>\n')],
  ['compressed data without a NUL', Buffer.from('789c0b4902e1ff8d11', 'hex')],
])('%s is binary, and is not reported as a legacy encoding', (_, bytes) => {
  expect(() => decodeText(bytes)).toThrow(/binary/);
});
