import type { Kind } from '../kind.js';

export const network: Kind[] = [];
