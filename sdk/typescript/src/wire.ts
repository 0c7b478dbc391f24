import type { components } from "./openapi.js";

/** The API's JSON, by the names that openapi.yaml gives it. */
export type Schemas = components["schemas"];

/** One of a hosted process's rooms, as its rooms file or an open command has it. */
export interface HostedRoom {
  name: string;
  session: string;
  capacity?: number;
  private?: boolean;
  attributes?: Schemas["Attributes"];
  teams?: Schemas["Teams"];
  config?: unknown;
}
