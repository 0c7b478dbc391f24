// k6 has these, and its types leave them to the DOM's, which declare much that it lacks.
declare const console: { log(line: string): void; error(line: string): void };
declare const crypto: { randomUUID(): string };
