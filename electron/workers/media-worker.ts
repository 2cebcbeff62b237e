import { mediaFunctions } from '../agent/media/functions.ts';
import { exposeFunctions } from './host.ts';

// On import, pdf.js warns that it has no canvas, which text extraction does not need.
console.warn = () => {};
exposeFunctions(mediaFunctions);
