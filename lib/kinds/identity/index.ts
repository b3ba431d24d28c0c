import type { Kind } from '../kind.js';

export const identity: Kind[] = [];
