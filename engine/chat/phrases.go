package chat

// phrase is a reply in English. {1} stands for its first argument, and so on.
type phrase struct{ key, text string }

// phrases holds every reply by the key that a language file gives it.
var phrases = map[string]*phrase{}

func reply(key, text string) *phrase {
	phrases[key] = &phrase{key, text}
	return phrases[key]
}

var (
	saysSomeone   = reply("someone", "someone who has left")
	saysDone      = reply("done", "Done.")
	saysRenamed   = reply("renamed", "{1} is now called {2}.")
	saysTooLong   = reply("too-long", "The line has {1} characters, and the limit is {2}. It was not sent.")
	saysTooFast   = reply("too-fast", "You are sending too fast. That was not sent.")
	saysNoGuild   = reply("no-guild", "You are on no team.")
	saysLogFailed = reply("log-failed", "Chat is no longer logged: {1}")
	saysNotSaved  = reply("not-saved", "That could not be saved: {1}")
	saysIgnored   = reply("ignored", "You are ignoring {1}.")
	saysUnignored = reply("unignored", "You are no longer ignoring {1}.")

	saysUnknown    = reply("unknown", "Unknown command /{1}. Type /help for a list.")
	saysAdminsOnly = reply("admins-only", "Only an admin may use /{1}.")
	saysUsage      = reply("usage", "{1} Usage: {2}")
	saysMissing    = reply("missing", "The {1} is missing.")
	saysSurplus    = reply("surplus", `"{1}" is more than the command takes.`)
	saysNotANumber = reply("not-a-number", `"{1}" is not a whole number of at most {2}.`)
	saysNotAChoice = reply("not-a-choice", `"{1}" is none of: {2}.`)
	saysNobody     = reply("nobody", `There is no such player as "{1}".`)
	saysYourself   = reply("yourself", "That is you.")
	saysAmbiguous  = reply("ambiguous", `That could mean "{1}" or "{2}". Put a comma after the name.`)
	saysHelp       = reply("help", "Type /help and a command to learn more. Commas separate arguments.")
	saysNoHelp     = reply("no-help", `There is no help on "{1}".`)
	topicChat      = reply("topic-chat", "Chat: {1}")
	topicParty     = reply("topic-party", "Party: {1}")
	topicSocial    = reply("topic-social", "Social: {1}")
	topicInfo      = reply("topic-info", "Info: {1}")
	topicGame      = reply("topic-game", "Game: {1}")
	topicAdmin     = reply("topic-admin", "Admin: {1}")

	saysOffered      = reply("offered", "{1} has been asked.")
	saysInvited      = reply("invited", "{1} invites you to a party. Type /accept or /decline.")
	saysTradeOffered = reply("trade-offered", "{1} offers to swap all that you both carry. Type /trade or /decline.")
	saysDeclined     = reply("declined", "{1} has declined.")
	saysTraded       = reply("traded", "You have traded with {1}.")
	saysOfferLapsed  = reply("offer-lapsed", "Your offer to {1} has lapsed.")
	saysOfferExpired = reply("offer-expired", "The offer from {1} has lapsed.")
	saysJoinedParty  = reply("joined-party", "You are in a party with {1}.")
	saysLeftParty    = reply("left-party", "You are no longer in a party with {1}.")

	saysKicked        = reply("kicked", "{1} has been kicked.")
	saysBanned        = reply("banned", "{1} has been banned.")
	saysUnbanned      = reply("unbanned", "{1} may come back.")
	saysMuted         = reply("muted", "{1} is muted.")
	saysUnmuted       = reply("unmuted", "{1} may speak again.")
	saysYouAreMuted   = reply("you-are-muted", "An admin has muted you.")
	saysYouAreUnmuted = reply("you-are-unmuted", "You may speak again.")
	saysPromoted      = reply("promoted", "{1} is now an admin.")
	saysDemoted       = reply("demoted", "{1} is not an admin.")
	saysHandedOver    = reply("handed-over", "{1} has been asked to host.")
	saysScriptRan     = reply("script-ran", "The script {1} has run.")
	saysTracing       = reply("tracing", "Tracing packets for {1} s.")
	saysTraced        = reply("traced", "The trace is in {1}.")
	saysTraceLength   = reply("trace-length", "A trace lasts 1 to {1} seconds.")
	saysNoTraces      = reply("no-traces", "This program has nowhere to write a trace.")

	saysPlayersHere = reply("players-here", "Players in your area ({1}): {2}")
	saysPlayers     = reply("players", "Players in the match ({1}): {2}")
	saysTime        = reply("time", "Time: {1}")
	saysDate        = reply("date", "{1} {2}{4}, year {3}")
	saysSeason      = reply("season", "Season: {1}")
	saysMonths      = reply("months", "January, February, March, April, May, June, July, August, September, October, November, December")
	saysSeasons     = reply("seasons", "winter, spring, summer, autumn")
	saysPing        = reply("ping", "{1}: {2} ms on {3}")
	saysVersion     = reply("version", `{1} runs "{2}".`)
	saysNoAnswer    = reply("no-answer", "{1} did not answer.")
	saysAlone       = reply("alone", "There is nobody else in the match.")
)
