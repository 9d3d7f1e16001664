import { ApiError, get, post, signIn } from "./api.js";
import { button, h } from "./dom.js";
import { sentence } from "./format.js";

const LINK = "#sign-in=";
/** These two are kept in this tab while it is away at the sign-on provider. */
const SIGN_ON_SECRET = "interlock-sign-on-secret";
const SIGN_ON_PAGE = "interlock-sign-on-page";
const UNAUTHORIZED = 401;

export function hasLink() {
  return location.hash.startsWith(LINK);
}

/** Uses the link or the provider's reply that is in the address bar, if any, and returns what went wrong. */
export async function finishSigningIn() {
  if (hasLink()) return spendLink();
  const reply = new URLSearchParams(location.search);
  return reply.has("state") ? finishSignOn(reply) : "";
}

/** @param {string} complaint */
export async function signInPage(complaint) {
  const { signOn } = await get("ways-in", {}).catch(() => ({ signOn: false }));
  const problem = h("p", { class: "problem", role: "alert" }, complaint);
  const byProvider = [
    button("Continue with single sign-on", "primary", () =>
      beginSignOn().catch((/** @type {unknown} */ error) => (problem.textContent = sentence(error))),
    ),
  ];
  const byLink = [
    h("p", { class: "quiet" }, "Open the link that the server printed, or get a fresh one:"),
    h("pre", { class: "command code" }, "interlock inbox"),
  ];
  return h(
    "main",
    { class: "panel sign-in" },
    h("img", { src: "static/logo.svg", alt: "" }),
    h("h1", {}, "Sign in to Interlock"),
    ...(signOn ? byProvider : byLink),
    tokenForm(signOn ? "secondary" : "primary", problem),
    problem,
  );
}

/**
 * @param {string} buttonKind
 * @param {HTMLElement} problem
 */
function tokenForm(buttonKind, problem) {
  const token = h("input", { type: "password", required: "", autocomplete: "off", spellcheck: "false" });
  const form = h(
    "form",
    {},
    h("label", {}, "Or paste a reviewer token", token),
    h("button", { class: buttonKind }, "Sign in"),
  );
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    signIn({ token: token.value }).then(
      () => {
        location.reload();
      },
      (/** @type {unknown} */ error) => {
        problem.textContent = isUnauthorized(error)
          ? "That token is unknown, expired or revoked."
          : sentence(error);
      },
    );
  });
  return form;
}

async function spendLink() {
  const code = location.hash.slice(LINK.length);
  history.replaceState(null, "", "#/");
  try {
    await signIn({ code });
    return "";
  } catch (error) {
    return isUnauthorized(error) ? "That link has been used or has expired." : sentence(error);
  }
}

async function beginSignOn() {
  const { url, secret } = await post("sign-on", {});
  sessionStorage.setItem(SIGN_ON_SECRET, secret);
  sessionStorage.setItem(SIGN_ON_PAGE, location.hash);
  location.assign(url);
}

/** @param {URLSearchParams} reply */
async function finishSignOn(reply) {
  const secret = sessionStorage.getItem(SIGN_ON_SECRET);
  history.replaceState(null, "", location.pathname + (sessionStorage.getItem(SIGN_ON_PAGE) ?? ""));
  sessionStorage.removeItem(SIGN_ON_SECRET);
  sessionStorage.removeItem(SIGN_ON_PAGE);
  if (!secret) return "That sign-on was not begun in this tab. Please try again.";
  const code = reply.get("code");
  if (!code) return "The sign-on was cancelled, or your provider refused it.";
  try {
    await signIn({ code, state: reply.get("state") ?? "", secret });
    return "";
  } catch (error) {
    return sentence(error);
  }
}

/** @param {unknown} error */
function isUnauthorized(error) {
  return error instanceof ApiError && error.status === UNAUTHORIZED;
}
