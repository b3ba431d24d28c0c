import type { Kind } from '../kind.js';

export const messaging: Kind[] = [];
