
// utf8fs run starts opencode with this plugin, which adds the reason for a refused save to the tool's result.
import { execFileSync } from "node:child_process";

function refusals() {
  try {
    const output = execFileSync(command[0], command.slice(1), { input: "{}", encoding: "utf8", env: process.env });
    return output ? "\n\n" + JSON.parse(output).hookSpecificOutput.additionalContext : "";
  } catch {
    return "";
  }
}

export const Utf8fs = async () => {
  const reasons = new Map();
  return {
    "tool.execute.after": async (call, result) => {
      if (call.tool === "bash") result.output += refusals();
    },
    // No hook follows a tool that has failed, so its error is amended on the way to the model.
    "experimental.chat.messages.transform": async (_, { messages }) => {
      for (const part of messages.flatMap((message) => message.parts).reverse()) {
        if (part.type !== "tool" || part.state.status !== "error") continue;
        if (!reasons.has(part.callID)) reasons.set(part.callID, refusals());
        const reason = reasons.get(part.callID);
        if (!part.state.error.endsWith(reason)) part.state.error += reason;
      }
    },
  };
};
