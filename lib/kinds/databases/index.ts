import type { Kind } from '../kind.js';

export const databases: Kind[] = [];
