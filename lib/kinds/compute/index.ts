import type { Kind } from '../kind.js';
import { lambdaFunction } from './lambda-function.js';

export const compute: Kind[] = [lambdaFunction];
