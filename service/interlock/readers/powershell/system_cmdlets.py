"""The cmdlets that reach the network, processes, disks, databases and clouds."""

from functools import partial

from interlock.model.text import UNKNOWN, arg
from interlock.readers.powershell.call import Call, Cmdlet
from interlock.readers.powershell.parameters import Parameters
from interlock.readers.powershell.values import NOT_KNOWN, FileItem, Process, Table, Value, as_text, texts_of

_WEB = Parameters(
    "uri= method|custommethod= outfile= infile= body= form= headers= contenttype= credential= token="
    " authentication= useragent= timeoutsec= websession= sessionvariable|sv= proxy= usebasicparsing"
    " skipcertificatecheck passthru",
    "uri",
)
_SQL = Parameters(
    "query= inputfile= serverinstance= database= username= password= connectionstring=", "query"
)
_DISK_CMDLETS = {
    "format-volume": "it erases a volume",
    "clear-disk": "it erases the partitions of a disk",
    "initialize-disk": "it writes a new partition table",
    "remove-partition": "it deletes a partition",
    "resize-partition": "it changes the partitions of a disk",
    "remove-virtualdisk": "it deletes a virtual disk",
    "remove-storagepool": "it destroys a storage pool",
    "reset-physicaldisk": "it erases a disk's place in its pool",
}
_CLOUD_CMDLETS = {
    "remove-azresourcegroup": "az group delete",
    "remove-azvm": "az vm delete",
    "remove-azakscluster": "az aks delete",
    "remove-azsqldatabase": "az sql db delete",
    "remove-azsqlserver": "az sql server delete",
    "remove-azstorageaccount": "az storage account delete",
    "remove-azwebapp": "az webapp delete",
    "remove-ec2instance": "aws ec2 terminate-instances",
    "remove-s3bucket": "aws s3 rb --force",
    "remove-rdsdbinstance": "aws rds delete-db-instance",
    "remove-cfnstack": "aws cloudformation delete-stack",
    "remove-ddbtable": "aws dynamodb delete-table",
    "publish-module publish-psresource": "dotnet nuget push",
}


def _request(call: Call) -> Value:
    bound = call.bound
    words: list[str] = ["curl"]
    if method := bound.text("method"):
        words += ["-X", method.upper()]
    for path in call.paths("outfile", is_literal=True):
        words += ["-o", path]
    for path in call.paths("infile", is_literal=True):
        words += ["-T", path]
    for table in bound.value("form"):
        fields = table.entries.values() if isinstance(table, Table) else ()
        files = (item for value in fields for item in value if isinstance(item, FileItem))
        words += (word for path in files for word in ("-F", f"file=@{path}"))
    if body := bound.value("body") or call.piped:
        words += ["--data-raw", as_text(body)]
    address = bound.named.get("uri")
    return call.launch(*words, arg(bound.text("uri"), address.span if address else call.span))


def _processes(call: Call) -> Value:
    if "id" in call.bound.named:
        return NOT_KNOWN
    return tuple(map(Process, call.bound.texts("name") or ["*"]))


def _stop(call: Call) -> Value:
    given = call.bound.value("id", "inputobject") + (call.piped or ())
    for name in [*call.bound.texts("name"), *(item for item in given if isinstance(item, Process))]:
        call.launch("pkill", name.strip("*") or ".")
    if numbers := [text for text in texts_of(given) if not isinstance(text, Process)]:
        call.launch("kill", *numbers)
    return ()


def _stop_service(call: Call) -> Value:
    return call.launch("systemctl", "stop", *call.bound.texts("name"))


def _query(call: Call) -> Value:
    given = call.bound.named.get("query")
    if given is None:
        return call.launch("sqlcmd", stdin=as_text(call.piped or (UNKNOWN,), "\n"))
    return call.launch("sqlcmd", "-Q", arg(call.bound.text("query"), given.span))


def _erase(reason: str, call: Call) -> Value:
    call.runner.host.erases_device(call.span, reason)
    return ()


def _run_instead(command: str, call: Call) -> Value:
    return call.launch(*command.split(), *call.bound.texts("name"))


CMDLETS = (
    Cmdlet("invoke-webrequest iwr invoke-restmethod irm curl wget", _WEB, _request),
    Cmdlet("get-process gps ps", Parameters("name|processname= id|pid=", "name"), _processes),
    Cmdlet(
        "stop-process spps kill", Parameters("id= name|processname= inputobject= force passthru", "id"), _stop
    ),
    Cmdlet("stop-service spsv remove-service", Parameters("name= force", "name"), _stop_service),
    Cmdlet("invoke-sqlcmd", _SQL, _query),
    *(Cmdlet(name, Parameters(""), partial(_erase, reason)) for name, reason in _DISK_CMDLETS.items()),
    *(
        Cmdlet(
            names, Parameters("name|instanceid|bucketname|stackname=", "name"), partial(_run_instead, command)
        )
        for names, command in _CLOUD_CMDLETS.items()
    ),
)
