import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { DEFAULT_PROVIDER_NAME, type Defer, type ToolChannel } from '@wheelhouse/base';
import type { GatewayOptions } from '@wheelhouse/gateway';
import { RemoteBrowserChannel } from '@wheelhouse/server';
import { ADMIN_TOKEN, openGateway } from './bench.ts';

/** Runs a tool, and resolves to all that the agent is told. */
export type ToolCaller = (name: string, args: Record<string, unknown>) => Promise<string>;

export type Interfaces = Awaited<ReturnType<typeof openInterfaces>>;

const through =
  (channel: ToolChannel): ToolCaller =>
  async (name, args) =>
    (await channel.ExecuteServerTool(name, args)).Output;

/** One session, reached through each interface. Client and server are in this process. */
export async function openInterfaces(defer: Defer, options: Omit<GatewayOptions, 'adminToken'>) {
  const { url, admin } = await openGateway(defer, options);
  const handle = await options.engine.StartSession({ ProviderName: DEFAULT_PROVIDER_NAME });
  const session = admin.session(handle.SessionID);
  const socket = await session.connect();
  defer(() => socket.close());
  const mcp = mcpClient(defer);
  await mcp.connect(mcpOverHttp(url, handle.SessionID));
  const overMcp: ToolCaller = async (name, args) => {
    const { content } = await mcp.callTool({ name, arguments: args });
    return content.map((part) => ('text' in part ? part.text : 'data' in part ? part.data : '')).join('\n');
  };
  const tools = {
    Library: through(new RemoteBrowserChannel(handle)),
    HTTP: through(await session.tools()),
    WebSocket: through(await socket.tools()),
    'MCP over HTTP': overMcp,
  };
  return { url, admin, session, socket, tools };
}

export function mcpClient(defer: Defer): Client {
  const client = new Client({ name: 'wheelhouse-bench', version: '1' });
  defer(() => client.close());
  return client;
}

export function mcpOverHttp(url: string, sessionID: string): StreamableHTTPClientTransport {
  const requestInit = { headers: { authorization: `Bearer ${ADMIN_TOKEN}` } };
  return new StreamableHTTPClientTransport(new URL(`${url}/v1/sessions/${sessionID}/mcp`), { requestInit });
}
