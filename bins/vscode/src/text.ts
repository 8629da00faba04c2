// VS Code reads icons, links and Markdown in most places. These keep a name or an email plain text.

/** For a status bar item or a quick pick, where `$(name)` is an icon. */
export function withoutIcons(text: string): string {
  return text.replaceAll('$(', '\\$(')
}

/** For a notification, where `[text](command:name)` is a link. Nothing escapes one, so it is split. */
export function withoutLinks(text: string): string {
  return text.replaceAll('](', ']\u200b(')
}

/** For a hover. */
export function withoutMarkdown(text: string): string {
  return text.replace(/[!-/:-@[-`{-~]/g, '\\$&')
}
