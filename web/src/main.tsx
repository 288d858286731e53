import "./ui/theme.css";
import "./ui/ui.css";
import { render } from "preact";
import { App } from "./shell/App";
import { redeemTicket } from "./shell/ticket";

// A link from `allot web` that opens in a tab which has the portal already does not load the page again.
addEventListener("hashchange", () => void redeemTicket());
void redeemTicket().then(() => render(<App />, document.body));
