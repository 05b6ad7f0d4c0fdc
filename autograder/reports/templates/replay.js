// The replay feature has a file of this name, which is used instead. Without it, no button of a replay is shown.
function activateReplays() {}
