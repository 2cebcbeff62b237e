import { expect, test } from 'vitest';
import { createUserMessage } from '../../../tests/support/models/local-engine.ts';
import { toFunctions, removeNulls, toHistory } from './conversion.ts';

const createCall = (toolCallId) => ({
  type: 'tool-call',
  toolCallId,
  toolName: 'read',
  input: { path: 'a' },
});
const createResult = (toolCallId, type, value) => ({
  type: 'tool-result',
  toolCallId,
  output: { type, value },
});

test('steps merge into one response, in which each call contains its result', () => {
  const prompt = [
    { role: 'system', content: 'Help a' },
    createUserMessage('Read a'),
    { role: 'assistant', content: [{ type: 'reasoning', text: 'Hmm a' }, createCall('1'), createCall('2')] },
    {
      role: 'tool',
      content: [createResult('2', 'error-text', 'No a'), createResult('1', 'text', '{"id":"a"}')],
    },
    { role: 'assistant', content: [createCall('3')] },
    { role: 'tool', content: [createResult('3', 'text', '{ "n": 1.0 }')] },
    { role: 'assistant', content: [{ type: 'text', text: 'Done a' }] },
    createUserMessage('Thanks'),
  ];
  const expectedCall = { type: 'functionCall', name: 'read', params: { path: 'a' } };
  expect(toHistory(prompt, (text) => text.replace(/\ba\b/, 'A'))).toEqual([
    { type: 'system', text: 'Help A' },
    { type: 'user', text: 'Read A' },
    {
      type: 'model',
      response: [
        { type: 'segment', segmentType: 'thought', text: 'Hmm a', ended: true },
        { ...expectedCall, result: { id: 'A' }, startsNewChunk: true },
        { ...expectedCall, result: { error: 'No A' }, startsNewChunk: false },
        { ...expectedCall, result: '{ "n": 1.0 }', startsNewChunk: true },
        'Done a',
      ],
    },
    { type: 'user', text: 'Thanks' },
    { type: 'model', response: [] },
  ]);
});

test('an optional property is nullable, and null omits it', () => {
  const properties = {
    command: { type: 'string', maxLength: 100_000 },
    mode: { type: 'string', enum: ['a', 'b'], description: 'How.' },
    limit: { anyOf: [{ type: 'integer', minimum: 1 }, { type: 'null' }] },
    all: { type: ['boolean', 'null'] },
    paths: { type: 'array', items: { type: 'string' } },
  };
  const inputSchema = { type: 'object', properties, required: ['command', 'paths'] };
  const makeNullable = (shape) => ({ oneOf: [shape, { type: 'null' }] });
  expect(toFunctions([{ type: 'function', name: 'run', inputSchema }]).run.params.properties).toEqual({
    command: { type: 'string' },
    mode: { ...makeNullable({ enum: ['a', 'b'] }), description: 'How.' },
    limit: makeNullable({ type: 'integer' }),
    all: makeNullable({ type: 'boolean' }),
    paths: properties.paths,
  });
  expect(removeNulls({ a: null, b: 0, c: [{ d: null, e: '' }] })).toEqual({ b: 0, c: [{ e: '' }] });
});
