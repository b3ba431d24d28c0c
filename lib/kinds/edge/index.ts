import type { Kind } from '../kind.js';

export const edge: Kind[] = [];
