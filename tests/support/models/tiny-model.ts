const EMBEDDING_LENGTH = 32;
const GGUF_TYPE = { uint32: 4, int32: 5, float32: 6, boolean: 7, string: 8, array: 9 };
const TOKEN_TYPE = { normal: 1, unknown: 2, control: 3, userDefined: 4, byte: 6 };
const CHAT_ML =
  "{% for m in messages %}{{'<|im_start|>' + m['role'] + '\n' + m['content'] + '<|im_end|>' + '\n'}}{% endfor %}" +
  "{% if add_generation_prompt %}{{ '<|im_start|>assistant\n' }}{% endif %}";

const encodeUint32 = (value: number) => Buffer.from(Uint32Array.of(value).buffer);
const encodeUint64 = (value: number) => Buffer.from(BigUint64Array.of(BigInt(value)).buffer);
const encodeFloat32 = (value: number) => Buffer.from(Float32Array.of(value).buffer);
const encodeString = (text: string) =>
  Buffer.concat([encodeUint64(Buffer.byteLength(text)), Buffer.from(text)]);
const padToAlignment = (bytes: Buffer) => Buffer.concat([bytes], Math.ceil(bytes.length / 32) * 32);
const encodeNumberValue = (value: number) => [encodeUint32(GGUF_TYPE.uint32), encodeUint32(value)];
const encodeStringValue = (value: string) => [encodeUint32(GGUF_TYPE.string), encodeString(value)];
const encodeArrayValue = (type: number, items: Buffer[]) => [
  encodeUint32(GGUF_TYPE.array),
  encodeUint32(type),
  encodeUint64(items.length),
  ...items,
];

interface TinyModelOptions {
  /** Repeats `pieces` instead of emitting the end-of-sequence token. */
  isEndless?: boolean;
  contextSize?: number;
  template?: string;
  /** The key-value cache uses 4 × `headSize` bytes per context token. */
  headSize?: number;
}

/**
 * Returns a valid GGUF model of about 100 KB that answers every prompt with `pieces`, which must be distinct.
 * Each piece is one token, and the weights make each token predict the next. Other text is tokenized as bytes.
 */
export function createTinyModel(pieces: string[], options: TinyModelOptions = {}): Buffer {
  const {
    isEndless = false,
    contextSize = 16_384,
    template = CHAT_ML,
    headSize = EMBEDDING_LENGTH,
  } = options;
  const vocabulary: [string, number][] = [
    ['<unk>', TOKEN_TYPE.unknown],
    ['<|im_start|>', TOKEN_TYPE.control],
    ['<|im_end|>', TOKEN_TYPE.control],
    ['<tool_call>', TOKEN_TYPE.userDefined],
    ...Array.from({ length: 256 }, (_, byte): [string, number] => [
      `<0x${byte.toString(16).toUpperCase().padStart(2, '0')}>`,
      TOKEN_TYPE.byte,
    ]),
    ...pieces.map((piece): [string, number] => [
      piece.replaceAll(' ', '▁'),
      /^\[.+\]$/.test(piece) ? TOKEN_TYPE.userDefined : TOKEN_TYPE.normal,
    ]),
  ];
  const firstPieceToken = vocabulary.length - pieces.length;
  const [embedding, output] = [0, 1].map(() => new Float32Array(vocabulary.length * EMBEDDING_LENGTH));
  vocabulary.forEach(
    (_, token) => (embedding[token * EMBEDDING_LENGTH + Math.max(0, token - firstPieceToken + 1)] = 1),
  );
  pieces.forEach((_, index) => (output[(firstPieceToken + index) * EMBEDDING_LENGTH + index] = 10));
  output[(isEndless ? firstPieceToken : 2) * EMBEDDING_LENGTH + pieces.length] = 10;

  const ones = new Float32Array(EMBEDDING_LENGTH).fill(1);
  const createZeroTensors = (names: string[], size: number) =>
    Object.fromEntries(names.map((name) => [`blk.0.${name}`, new Float32Array(EMBEDDING_LENGTH * size)]));
  const tensors = Object.entries({
    token_embd: embedding,
    output,
    output_norm: ones,
    'blk.0.attn_norm': ones,
    'blk.0.ffn_norm': ones,
    ...createZeroTensors(['attn_q', 'attn_k', 'attn_v', 'attn_output'], headSize),
    ...createZeroTensors(['ffn_gate', 'ffn_up', 'ffn_down'], EMBEDDING_LENGTH),
  });
  const metadata = Object.entries({
    'general.architecture': encodeStringValue('llama'),
    'llama.context_length': encodeNumberValue(contextSize),
    'llama.embedding_length': encodeNumberValue(EMBEDDING_LENGTH),
    'llama.feed_forward_length': encodeNumberValue(EMBEDDING_LENGTH),
    'llama.block_count': encodeNumberValue(1),
    'llama.attention.head_count': encodeNumberValue(1),
    'llama.attention.key_length': encodeNumberValue(headSize),
    'llama.attention.value_length': encodeNumberValue(headSize),
    'llama.attention.layer_norm_rms_epsilon': [encodeUint32(GGUF_TYPE.float32), encodeFloat32(1e-5)],
    'tokenizer.chat_template': encodeStringValue(template),
    'tokenizer.ggml.model': encodeStringValue('llama'),
    'tokenizer.ggml.tokens': encodeArrayValue(
      GGUF_TYPE.string,
      vocabulary.map(([piece]) => encodeString(piece)),
    ),
    'tokenizer.ggml.token_type': encodeArrayValue(
      GGUF_TYPE.int32,
      vocabulary.map(([, type]) => encodeUint32(type)),
    ),
    'tokenizer.ggml.add_space_prefix': [encodeUint32(GGUF_TYPE.boolean), Buffer.of(0)],
    'tokenizer.ggml.bos_token_id': encodeNumberValue(1),
    'tokenizer.ggml.eos_token_id': encodeNumberValue(2),
  });

  let offset = 0;
  const header = [
    [Buffer.from('GGUF'), encodeUint32(3), encodeUint64(tensors.length), encodeUint64(metadata.length)],
    ...metadata.map(([key, value]) => [encodeString(key), ...value]),
    ...tensors.map(([name, { length, byteLength }]) => {
      const sizes =
        length === EMBEDDING_LENGTH ? [EMBEDDING_LENGTH] : [EMBEDDING_LENGTH, length / EMBEDDING_LENGTH];
      if (name.endsWith('attn_output')) sizes.reverse();
      const start = encodeUint64(offset);
      offset += byteLength;
      return [
        encodeString(`${name}.weight`),
        encodeUint32(sizes.length),
        ...sizes.map(encodeUint64),
        encodeUint32(0),
        start,
      ];
    }),
  ];
  return Buffer.concat([
    padToAlignment(Buffer.concat(header.flat())),
    ...tensors.map(([, data]) => Buffer.from(data.buffer)),
  ]);
}
