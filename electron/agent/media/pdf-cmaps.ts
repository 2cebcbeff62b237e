/** The build inlines each CMap as a data URL, so the app and the CLI need no files of the package. */
const dataUrls = import.meta.glob<string>('../../../node_modules/pdfjs-dist/cmaps/*.bcmap', {
  query: '?url&inline',
  import: 'default',
  eager: true,
  exhaustive: true,
});

export function getCMap(fileName: string): Uint8Array {
  const dataUrl = dataUrls[`../../../node_modules/pdfjs-dist/cmaps/${fileName}`];
  if (!dataUrl) throw new Error(`${fileName} is not a bundled CMap.`);
  return new Uint8Array(Buffer.from(dataUrl.slice(dataUrl.indexOf(',') + 1), 'base64'));
}
