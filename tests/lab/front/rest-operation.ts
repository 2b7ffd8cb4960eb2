/** Names the action of a REST-JSON request by the service's model, and gathers its input from path, query and body. */
export function restOperation({ operations, shapes }, { method, path, query, body }) {
  for (const [action, { http, input }] of Object.entries(operations)) {
    const match =
      http.method === method && new RegExp(`^${http.requestUri.replace(/\{(\w+)\+?\}/g, '(?<$1>[^/]+)')}$`).exec(path);
    if (!match) continue;
    const params = JSON.parse(body.toString() || '{}');
    for (const [name, { location, locationName, shape }] of Object.entries(shapes[input.shape].members)) {
      if (location === 'uri') params[name] = decodeURIComponent(match.groups[locationName]);
      if (location !== 'querystring' || !query.has(locationName)) continue;
      const values = query.getAll(locationName);
      params[name] = { list: values, integer: Number(values[0]) }[shapes[shape].type] ?? values[0];
    }
    return { action, params };
  }
  return { action: `${method} ${path}`, params: {} };
}
